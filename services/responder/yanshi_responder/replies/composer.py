"""From a snapshot to a reply: ask the model, pass the gate, and ask once more if need be."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import Any, Protocol

from pydantic import BaseModel, SecretStr

from yanshi_contracts.common.model_calls import ModelCall
from yanshi_contracts.judge.turns import Snapshot
from yanshi_contracts.outbox.sends import Bubble
from yanshi_prompts.transcript import without_history
from yanshi_responder.gate import checks
from yanshi_responder.gate.checks import Flaw
from yanshi_responder.gate.commitments import needs_the_owner
from yanshi_responder.replies.bubbles import PASS_ON, labelled, split_bubbles
from yanshi_responder.replies.prompt import asking_again, reply_prompt
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.models.client import Answer, ModelClient
from yanshi_runtime.models.endpoint import Messages
from yanshi_runtime.settings.root import Settings

_TRIES = 2
_MIN_SECRET_CHARS = 8

Prompt = list[dict[str, Any]]


@dataclass(frozen=True)
class Composed:
    bubbles: tuple[Bubble, ...] = ()
    failure: str = ""
    """Why there are no bubbles."""
    calls: tuple[ModelCall, ...] = ()
    gate: tuple[str, ...] = ()
    for_owner: bool = False
    people: Mapping[str, datetime] = field(default_factory=dict)
    """Those beyond the snapshot whose words the calls hold."""
    keep: Callable[[Tx], None] | None = None
    """What is to be stored with the turn's end."""


class ReplySource(Protocol):
    """The model, or something that talks with it first."""

    async def ask(
        self,
        account: str,
        messages: Messages,
        *,
        model: str | None = None,
        shorter_prompt: Callable[[], Messages] | None = None,
    ) -> Answer: ...


class Composer:
    """It stores and sends nothing, so a replay or an evaluation can use it too."""

    def __init__(self, settings: Settings, model: ModelClient) -> None:
        self._model = model
        self._secrets = {each for each in _secrets(settings) if len(each) >= _MIN_SECRET_CHARS}

    def may_say(self, text: str, snapshot: Snapshot) -> bool:
        return checks.check(text, snapshot, self._secrets).text == text

    async def compose(
        self,
        account: str,
        snapshot: Snapshot,
        prompt: Prompt | None = None,
        via: ReplySource | None = None,
    ) -> Composed:
        prompt = prompt or reply_prompt(snapshot)
        calls: tuple[ModelCall, ...] = ()
        notes: tuple[str, ...] = ()
        for_owner, label = False, snapshot.settings.label
        shorter_prompt = partial(_lighter_prompt, snapshot)
        for _ in range(_TRIES):
            answer = await (via or self._model).ask(
                account, prompt, model=snapshot.settings.model, shorter_prompt=shorter_prompt
            )
            calls += answer.calls
            said = answer.text or ""
            for_owner |= bool(PASS_ON.search(said)) or needs_the_owner(said, snapshot)
            if answer.text is None:
                return Composed((), answer.error, calls, notes, for_owner)
            # It sees the label on its earlier lines, and may copy it.
            checked = checks.check(said.removeprefix(label), snapshot, self._secrets)
            bubbles = labelled(split_bubbles(checked.text, snapshot), label)
            notes += tuple(f"took out {flaw}" for flaw in checked.mended)
            if bubbles:
                return Composed(bubbles, "", calls, notes, for_owner)
            flaw = checked.refused or Flaw.EMPTY
            notes += (f"refused {flaw}",)
            for_owner |= flaw is Flaw.COMMITMENT
            why = flaw.value[snapshot.language == "zh"]
            prompt = asking_again(snapshot, list(answer.calls[-1].messages), why)
        return Composed((), f"the gate {notes[-1]}", calls, notes, for_owner)


def _lighter_prompt(snapshot: Snapshot) -> Prompt:
    return reply_prompt(without_history(snapshot))


def _secrets(value: object) -> Iterator[str]:
    if isinstance(value, SecretStr):
        yield value.get_secret_value()
    elif isinstance(value, BaseModel):
        yield from _secrets(vars(value))
    elif isinstance(value, dict | list | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _secrets(each)
