"""What Talk and the playground share: a chat in the sandbox that sets itself up."""

import secrets
from typing import Any

from yanshi_console.pages.chats.choices import read_settings
from yanshi_console.pages.chats.thread import read_thread
from yanshi_console.pages.personas import choosing
from yanshi_console.site.client import path
from yanshi_console.site.visit import Visit
from yanshi_contracts.ingest.browsing import Saying
from yanshi_contracts.judge.chats import ChatChange, Mode
from yanshi_runtime.settings.accounts import SANDBOX

_FIRST = "laoyou"
"""The plainest of the shipped personas."""


async def read_cast(visit: Visit, *, coaches: bool) -> list[str]:
    """The owner's personas, and then the shipped ones that they have yet to use."""
    offered = await choosing.offered(visit)
    offered.sort(key=lambda each: not each.version and 1 + (each.name != _FIRST))
    return [each.name for each in offered if (each.routine == "coach") == coaches]


def shown(visit: Visit, chat: str, *, coaches: bool = False) -> dict[str, Any]:
    return {
        "chat": chat,
        "thread": read_thread(visit.api, SANDBOX, chat),
        "settings": read_settings(visit.api, SANDBOX, chat),
        "cast": read_cast(visit, coaches=coaches),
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
        await choosing.ensure_stored(visit, persona)
        await api.call("PUT", address, change)
    await api.call("POST", f"{address}/messages", saying)
