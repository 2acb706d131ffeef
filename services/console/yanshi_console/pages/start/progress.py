"""How far the first run has come. Nothing is remembered: each step is read from the API."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from yanshi_console.forms import picking
from yanshi_console.pages.personas import choosing
from yanshi_console.site.page_request import PageRequest
from yanshi_console.site.parts import Down, gathered
from yanshi_contracts.ingest.imports import HistoryHeld
from yanshi_contracts.judge.chats import Mode
from yanshi_contracts.judge.listings import SetChat
from yanshi_contracts.judge.trials import ModelsInUse, Provider, SettingsFile
from yanshi_contracts.outbox.endpoints import AccountStatus, ReceiveStatus
from yanshi_runtime.clock import LONG_AGO

GOALS = {
    "twin": ("model", "account", "import", "persona", "about", "chats"),
    "report": (),
    "coach": ("model",),
}
OPTIONAL = ("import", "persona", "about")
_HEARD_AT_PRECISION = timedelta(minutes=1)


@dataclass(frozen=True)
class Step:
    name: str
    is_done: bool
    down: Down | None


async def read(request: PageRequest) -> dict[str, Any]:
    api, at = request.api, request.at
    return await gathered(
        {
            "file": api.get("/settings", SettingsFile),
            "providers": api.items("/models/providers", Provider),
            "models": api.get("/models", ModelsInUse),
            "login": api.get(at("status"), AccountStatus),
            "receiving": api.get(at("hearing"), ReceiveStatus),
            "history": api.get(at("imports"), HistoryHeld),
            "personas": choosing.offered(request),
            "chats": picking.chats(request),
            "statements": api.items(at("about"), object, limit=1),
            "drafting": _drafting(request),
        }
    )


def steps(goal: str, found: dict[str, Any]) -> list[Step]:
    def step(name: str) -> Step:
        sources, is_done = _TESTS[name]
        values = [found[source] for source in sources]
        down = next((value for value in values if isinstance(value, Down)), None)
        return Step(name, down is None and is_done(*values), down)

    return list(map(step, GOALS[goal]))


def _has_heard(login: AccountStatus, receiving: ReceiveStatus) -> bool:
    """Says whether the account is logged in, and a message has arrived since it was."""
    if login.is_sandbox or not (login.has_login and login.online and receiving.last_heard_at):
        return False
    return receiving.last_heard_at > (login.logged_in_at or LONG_AGO) - _HEARD_AT_PRECISION


_TESTS: dict[str, tuple[list[str], Callable[..., bool]]] = {
    "model": (["models"], lambda models: models.checked_at is not None),
    "account": (["login", "receiving"], _has_heard),
    "import": (["history"], lambda held: held.has_history),
    "persona": (["personas"], lambda personas: any(each.habits for each in personas)),
    "about": (["statements"], bool),
    "chats": (["drafting"], bool),
}
"""For each step, what is read for it, and what says from that whether it is done."""


async def _drafting(request: PageRequest) -> list[SetChat]:
    """Returns a few of the chats in which the twin writes. The sandbox's do not count."""
    if request.channel.is_sandbox:
        return []
    modes = (Mode.SHADOW, Mode.APPROVE, Mode.LIVE)
    reads = (
        request.api.items(request.at("settings"), SetChat, mode=mode, limit=5) for mode in modes
    )
    return [chat for some in await asyncio.gather(*reads) for chat in some if chat.persona]
