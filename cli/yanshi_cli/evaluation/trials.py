"""Runs the judge and the reply model on a snapshot, in this process, with no Yanshi running."""

import contextlib
from pathlib import Path
from typing import Self
from urllib.parse import quote

from yanshi_contracts.judge.personas import Persona
from yanshi_contracts.judge.turns import Snapshot
from yanshi_history.persona.files import persona_from_file, shipped
from yanshi_judge.verdicts.model import JudgeAnswer, ask_judge
from yanshi_responder.check.asking import Checked, ask_check
from yanshi_responder.replies.composed import Composed
from yanshi_responder.replies.composer import Composer
from yanshi_runtime.clock import Clock
from yanshi_runtime.errors import SetupError
from yanshi_runtime.http.api_client import ApiClient
from yanshi_runtime.models.client import ModelClient
from yanshi_runtime.settings.accounts import SANDBOX
from yanshi_runtime.settings.root import Settings


class Trials:
    def __init__(
        self, settings: Settings, *, model: str | None = None, judge_model: str | None = None
    ) -> None:
        if settings.models.resolve("reply") is None or settings.models.resolve("judge") is None:
            raise SetupError("runtime.models.no_model")
        self._reply_name, self._judge_name = model, judge_model
        self._judge = ModelClient(settings, "judge", Clock())
        self._reply = ModelClient(settings, "reply", Clock())
        self._check = ModelClient(settings, "check", Clock())
        self._composer = Composer(settings, self._reply, self._check)
        self._open = contextlib.AsyncExitStack()

    async def __aenter__(self) -> Self:
        for client in (self._judge, self._reply, self._check):
            await self._open.enter_async_context(client)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._open.aclose()

    async def judge(self, snapshot: Snapshot) -> JudgeAnswer:
        return await ask_judge(self._judge, SANDBOX, snapshot, name=self._judge_name)

    async def reply(self, snapshot: Snapshot) -> Composed:
        if self._reply_name is not None:
            settings = snapshot.settings.model_copy(update={"model": self._reply_name})
            snapshot = snapshot.model_copy(update={"settings": settings})
        return await self._composer.compose(SANDBOX, snapshot.chat, snapshot)

    async def check(self, snapshot: Snapshot, draft: str) -> Checked:
        return await ask_check(self._check, SANDBOX, snapshot, draft)


def find_persona(settings: Settings, source: str) -> Persona:
    """Returns a YAML file's persona, or the running Yanshi's of that name, or a shipped one."""
    if Path(source).suffix in (".yaml", ".yml"):
        return persona_from_file(source)
    try:
        return Persona(**ApiClient(settings).call("GET", f"/personas/{quote(source, safe='')}"))
    except SetupError:
        if source not in shipped():
            raise
        return persona_from_file(source)
