"""What a tool is."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, auto
from functools import cached_property
from typing import Any

from pydantic import ConfigDict

from yanshi_contracts.common.base import Contract
from yanshi_contracts.common.words import Language, Phrase, phrase, say
from yanshi_contracts.judge.turns import TurnGranted
from yanshi_runtime.errors import WordedError


class Tier(Enum):
    READ = auto()
    """It changes nothing, so it just runs."""
    WRITE = auto()
    """It is recorded first, and runs at most once."""
    RISKY = auto()
    """A write that waits for the owner."""


class ToolRefused(WordedError):
    """The tool did nothing. The message is for the model, which may try another way."""


class ToolOutcomeUnknown(WordedError):
    """The tool hung, crashed or flooded, so nobody knows what it did. The turn ends."""


@dataclass(frozen=True)
class Call:
    """A tool acts on the chat of its turn. No argument can name another."""

    turn: TurnGranted
    arguments: Any
    now: datetime
    key: str = ""
    """Names a write."""

    def say(self, code: str, /, **arguments: object) -> str:
        """Returns a text of the catalogue in the chat's language."""
        return say(self.turn.snapshot.language, code, **arguments)


@dataclass(frozen=True)
class Result:
    text: str
    receipt: str = ""
    """Added to the reply by code, so that it is true whatever the model says."""
    people: Mapping[str, datetime] = field(default_factory=dict)
    """Whose words it holds, and when they were heard."""
    opens: tuple["Tool", ...] = ()
    """Offered for the rest of the turn."""


class Arguments(Contract):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, coerce_numbers_to_str=True)


@dataclass(frozen=True, eq=False)
class Tool:
    name: str
    about: Phrase
    takes: type[Arguments] | dict[str, Any]
    """An outside tool has only a JSON Schema, and checks its arguments itself."""
    run: Callable[[Call], Awaitable[Result]]
    tier: Tier = Tier.READ
    is_trusted: bool = False
    """Its results hold no text from outside the turn, so they cannot be steering the model."""
    reaches_outside: bool = False
    """Its arguments leave this machine, and could carry a chat's words with them."""
    reads_other_chats: bool = False
    """It is offered only to the owner, in the owner's chat."""
    opened_by: str | None = None
    address_argument: str | None = None
    """The argument that holds a web address to be fetched, which the model may not make up."""
    spoken_argument: str | None = None
    """The argument whose words the chat will hear, and so must pass the gate and the check."""
    lock: asyncio.Lock | None = None
    """Shared by tools that run one at a time. The wait for it is not part of a call's timeout."""

    def checked(self, arguments: dict[str, Any]) -> Any:
        return arguments if isinstance(self.takes, dict) else self.takes.model_validate(arguments)

    @cached_property
    def specs(self) -> dict[Language, dict[str, Any]]:
        schema = self.takes if isinstance(self.takes, dict) else _plain_schema(self.takes)

        def spec(about: str) -> dict[str, Any]:
            function = {"name": self.name, "description": about, "parameters": schema}
            return {"type": "function", "function": function}

        return {"zh": spec(self.about.say("zh")), "en": spec(self.about.say("en"))}


def own_tool(
    name: str, takes: type[Arguments], run: Callable[[Call], Awaitable[Result]], tier: Tier
) -> Tool:
    """Returns a built-in tool whose results hold only what its own chat put there."""
    about = phrase(f"responder.tools.built_in.about.{name}")
    return Tool(name, about, takes, run, tier, is_trusted=True)


def _plain_schema(model: type[Arguments]) -> dict[str, Any]:
    """Returns a schema with few keywords: each reply pays for it, and providers refuse some."""
    schema = model.model_json_schema()
    properties = {
        name: {key: value for key, value in each.items() if key in ("type", "enum", "items")}
        for name, given in schema["properties"].items()
        # An optional argument is offered as its own type, without the null.
        for each in given.get("anyOf", [given])[:1]
    }
    return {"type": "object", "properties": properties, "required": schema.get("required", [])}
