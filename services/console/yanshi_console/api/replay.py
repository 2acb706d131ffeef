"""Replay and the model check, which put a snapshot to the judge and to the responder."""

import asyncio
from collections.abc import Awaitable, Callable
from urllib.parse import quote

from fastapi import APIRouter

from yanshi_console.gateway import supervisor
from yanshi_console.gateway.upstreams import Upstreams
from yanshi_contracts.common.base import Contract, Page, Service
from yanshi_contracts.common.model_calls import Usage, added_up
from yanshi_contracts.judge.runs import RunInFull
from yanshi_contracts.judge.trials import (
    ModelCheck,
    Provider,
    Reload,
    ReplayAsk,
    Replayed,
    ReplaySide,
    RoleChecks,
    SettingsFile,
    Trial,
    TriedReply,
    TriedVerdict,
)
from yanshi_contracts.judge.turns import Verdict
from yanshi_runtime.errors import BadInput
from yanshi_runtime.http.routing import NO_CHANGE
from yanshi_runtime.settings.accounts import SANDBOX
from yanshi_runtime.settings.root import Settings


def add_routes(
    router: APIRouter,
    settings: Settings,
    upstreams: Upstreams,
    get_run: Callable[[str, str], Awaitable[RunInFull]],
) -> None:
    @router.post("/accounts/{account}/runs/{run}/replay", openapi_extra=NO_CHANGE)
    async def replay(account: str, run: str, ask: ReplayAsk) -> Replayed:
        """Put a run's snapshot to the models again. Nothing is sent or stored."""
        return await _replay(_Trials(upstreams, account), await get_run(account, run), ask)

    @router.post("/models/check", openapi_extra=NO_CHANGE)
    async def check_models() -> ModelCheck:
        """Try the real judge and reply prompts on a made-up greeting, and then each role."""
        from yanshi_history.persona.trial import greeting

        trials, trial = _Trials(upstreams, SANDBOX), Trial(snapshot=greeting())
        judged, said = await asyncio.gather(trials.verdict(trial), trials.reply(trial))
        roles = await upstreams.ask(
            Service.RESPONDER, "/models/roles/check", Contract(), RoleChecks
        )
        return ModelCheck(
            roles=roles.items,
            judge_failure="" if judged.verdict else judged.reason,
            reply_failure=said.failure,
            reply=said.bubbles,
            took_ms=said.took_ms,
        )

    @router.get("/models/providers")
    async def list_providers() -> Page[Provider]:
        """The lines that `yanshi init` would write for each."""
        from yanshi_runtime.settings.providers import with_blanks

        return Page(items=list(with_blanks()))

    @router.get("/settings")
    async def get_settings_file() -> SettingsFile:
        """Where the settings are. What they hold is never shown."""
        return SettingsFile(path=supervisor.settings_file())

    @router.post("/settings/reload")
    async def reload_settings() -> Reload:
        """Have `yanshi up` read its file again, and restart the services if it has changed."""
        return Reload(restarting=await supervisor.ask_to_reload(settings.required_admin_token()))


class _Trials:
    def __init__(self, upstreams: Upstreams, account: str) -> None:
        self._ask = upstreams.ask
        self._path = f"/accounts/{quote(account, safe='')}/trials"

    async def verdict(self, trial: Trial) -> TriedVerdict:
        return await self._ask(Service.JUDGE, f"{self._path}/verdict", trial, TriedVerdict)

    async def reply(self, trial: Trial) -> TriedReply:
        return await self._ask(Service.RESPONDER, f"{self._path}/reply", trial, TriedReply)


async def _replay(trials: _Trials, run: RunInFull, ask: ReplayAsk) -> Replayed:
    """With its own persona it gets the prompts on record, whatever has been edited since."""
    if (snapshot := run.snapshot) is None or snapshot.script is not None:
        raise BadInput("There is nothing to replay: it has no snapshot, or no model wrote it.")
    prompts = {call.role: list(call.messages) for call in reversed(run.model_calls)}
    was_judged = "judge" in prompts
    if ask.persona is not None:
        snapshot, prompts = snapshot.model_copy(update={"persona": ask.persona}), {}
    usage: list[Usage] = []
    new = ReplaySide(verdict=run.verdict, reason=run.reason)
    if was_judged:
        trial = Trial(snapshot=snapshot, prompt=prompts.get("judge"), model=ask.judge_model)
        judged = await trials.verdict(trial)
        snapshot, usage = judged.snapshot, list(judged.usage)
        new = ReplaySide(verdict=judged.verdict or Verdict.SILENCE, reason=judged.reason)
    if new.verdict is Verdict.REPLY:
        trial = Trial(snapshot=snapshot, prompt=prompts.get("reply"), model=ask.model)
        said = await trials.reply(trial)
        usage += said.usage
        words = {"words": said.bubbles, "failure": said.failure, "gate": said.gate}
        new = new.model_copy(update=words)
    return Replayed(old=ReplaySide.of(run), new=new, usage=added_up(usage))
