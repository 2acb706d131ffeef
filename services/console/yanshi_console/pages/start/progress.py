"""How far the first run has come. Nothing is remembered: each step is read from the API."""

import asyncio
from dataclasses import dataclass
from typing import Any

from yanshi_console.pages.imports.choices import live_chats
from yanshi_console.pages.personas import choosing
from yanshi_console.site.page_request import PageRequest
from yanshi_console.site.parts import Down, gathered
from yanshi_contracts.ingest.imports import HistoryHeld
from yanshi_contracts.judge.chats import Mode
from yanshi_contracts.judge.listings import SetChat
from yanshi_contracts.judge.trials import ModelsInUse, Provider, SettingsFile
from yanshi_contracts.outbox.endpoints import AccountStatus, ReceiveStatus
from yanshi_runtime.channels import channel

GOALS = {
    "twin": ("model", "wechat", "import", "persona", "chats"),
    "report": (),
    "coach": ("model",),
}
_CHATS_OFFERED = 30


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
            "chats": live_chats(request, _CHATS_OFFERED),
            "drafting": _drafting(request),
        }
    )


def steps(goal: str, found: dict[str, Any]) -> list[Step]:
    def step(name: str) -> Step:
        source, is_done = _TESTS[name]
        value = found[source]
        return (
            Step(name, False, value)
            if isinstance(value, Down)
            else Step(name, is_done(value), None)
        )

    return list(map(step, GOALS[goal]))


_TESTS: dict[str, tuple[str, Any]] = {
    "model": ("models", lambda models: {"reply", "judge"} <= models.roles.keys()),
    "wechat": ("login", lambda it: not it.is_sandbox and it.has_login and it.online),
    "import": ("history", lambda held: held.has_history),
    "persona": ("personas", lambda personas: any(each.habits for each in personas)),
    "chats": ("drafting", bool),
}


async def _drafting(request: PageRequest) -> list[SetChat]:
    """A few of the chats in which the twin writes. Talk's and the playground's do not count."""
    if channel(request.chosen.endpoint).is_sandbox:
        return []
    modes = (Mode.SHADOW, Mode.APPROVE, Mode.LIVE)
    reads = (
        request.api.items(request.at("settings"), SetChat, mode=mode, limit=5) for mode in modes
    )
    return [chat for some in await asyncio.gather(*reads) for chat in some if chat.persona]
