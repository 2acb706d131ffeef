"""What Talk and the playground share: a chat in the sandbox that sets itself up."""

import asyncio
import secrets
from dataclasses import dataclass
from typing import Any

from yanshi_console.pages.chats.choices import read_settings
from yanshi_console.pages.chats.thread import read_thread
from yanshi_console.site.client import Api, path
from yanshi_console.site.visit import Visit
from yanshi_contracts.browsing import Saying
from yanshi_contracts.personas import Character, ChatChange, Mode, Persona
from yanshi_runtime.errors import NotFound
from yanshi_runtime.settings.accounts import SANDBOX

_FIRST = "laoyou"
"""The plainest of the shipped personas."""


@dataclass(frozen=True)
class Cast:
    """The owner's personas, and then the shipped ones that they have yet to use."""

    stored: dict[str, Persona]
    shipped: dict[str, Persona]

    def names(self, *, coaches: bool) -> list[str]:
        unused = sorted(self.shipped.keys() - self.stored.keys(), key=lambda n: (n != _FIRST, n))
        every = self.stored | {name: self.shipped[name] for name in unused}
        return [name for name, each in every.items() if (each.routine == "coach") == coaches]


async def read_cast(api: Api) -> Cast:
    lists = await asyncio.gather(
        api.items("/personas", Persona, limit=1000), api.items("/starters", Persona)
    )
    return Cast(*({each.name: each for each in some} for some in lists))


def shown(visit: Visit, chat: str) -> dict[str, Any]:
    return {
        "chat": chat,
        "thread": read_thread(visit.api, SANDBOX, chat),
        "settings": read_settings(visit.api, SANDBOX, chat),
        "cast": read_cast(visit.api),
        "line": secrets.token_hex(8),
    }


async def say(visit: Visit, chat: str, first_settings: ChatChange, **speaker: Any) -> None:
    """Says the form's line to the form's persona. Settings that the owner made later stay."""
    api, persona = visit.api, visit.text("persona")
    typed = {"text": visit.text("text"), "id": visit.text("line") or None}
    saying = Saying.model_validate(typed | speaker)
    address = path("accounts", SANDBOX, "chats", chat)
    settings = await read_settings(api, SANDBOX, chat)
    change = {"persona": persona} if persona != settings.persona else {}
    if settings.own.get("mode", Mode.OFF) == Mode.OFF:
        change |= {"mode": Mode.LIVE, **first_settings.model_dump(exclude_unset=True)}
    if change:
        await _ensure_stored(visit, persona)
        await api.call("PUT", address, change)
    await api.call("POST", f"{address}/messages", saying)


async def _ensure_stored(visit: Visit, name: str) -> None:
    cast = await read_cast(visit.api)
    if name in cast.stored:
        return
    if name not in cast.shipped:
        raise NotFound(visit.t("talk.no_such_persona", name=name))
    character = cast.shipped[name].model_dump(mode="json", include=set(Character.model_fields))
    await visit.api.call("PUT", path("personas", name), character)
