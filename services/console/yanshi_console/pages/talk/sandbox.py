"""What Talk and the playground share: a chat in the sandbox that sets itself up."""

import secrets
from typing import Any

from yanshi_console.pages.chats.settings_form import read_settings
from yanshi_console.pages.chats.thread import read_thread
from yanshi_console.pages.personas import choosing
from yanshi_console.site.client import path
from yanshi_console.site.page_request import PageRequest
from yanshi_contracts.ingest.browsing import SandboxLine
from yanshi_contracts.judge.chats import ChatChange, Mode
from yanshi_runtime.settings.accounts import SANDBOX

_FIRST = "laoyou"
"""The plainest of the shipped personas."""


async def read_personas(request: PageRequest, *, coaches: bool) -> list[str]:
    """Returns the owner's personas, and then the shipped ones that are not yet in use."""
    offered = await choosing.offered(request)
    offered.sort(key=lambda each: (not each.version, not each.version and each.name != _FIRST))
    return [each.name for each in offered if (each.routine == "coach") == coaches]


def shown(request: PageRequest, chat: str, *, coaches: bool = False) -> dict[str, Any]:
    return {
        "chat": chat,
        "thread": read_thread(request.api, SANDBOX, chat),
        "settings": read_settings(request.api, SANDBOX, chat),
        "personas": read_personas(request, coaches=coaches),
        "line": secrets.token_hex(8),
    }


async def say(
    request: PageRequest, chat: str, persona: str, first_settings: ChatChange, **speaker: Any
) -> None:
    """Says the form's line to the persona. Settings that the owner made later stay."""
    api = request.api
    typed = {"text": request.text("text"), "id": request.text("line") or None}
    saying = SandboxLine.model_validate(typed | speaker)
    address = path("accounts", SANDBOX, "chats", chat)
    settings = await read_settings(api, SANDBOX, chat)
    change = {"persona": persona} if persona != settings.persona else {}
    if settings.own.get("mode", Mode.OFF) == Mode.OFF:
        change |= {"mode": Mode.LIVE, **first_settings.model_dump(exclude_unset=True)}
    if change:
        await choosing.ensure_stored(request, persona)
        await api.call("PUT", address, change)
    await api.call("POST", f"{address}/messages", saying)
