"""Replay, which puts a snapshot to the judge and to the responder again."""

from collections.abc import Awaitable, Callable
from urllib.parse import quote

from fastapi import APIRouter

from yanshi_console.gateway.upstreams import Upstreams
from yanshi_contracts.common.base import Service
from yanshi_contracts.common.model_calls import Usage, added_up
from yanshi_contracts.judge.runs import RunInFull
from yanshi_contracts.judge.trials import (
    ReplayAsk,
    Replayed,
    ReplaySide,
    Trial,
    TriedReply,
    TriedVerdict,
)
from yanshi_contracts.judge.turns import Verdict
from yanshi_runtime.errors import BadInput
from yanshi_runtime.http.routing import NO_CHANGE


def add_routes(
    router: APIRouter,
    upstreams: Upstreams,
    get_run: Callable[[str, str], Awaitable[RunInFull]],
) -> None:
    @router.post("/accounts/{account}/runs/{run}/replay", openapi_extra=NO_CHANGE)
    async def replay(account: str, run: str, ask: ReplayAsk) -> Replayed:
        """Put a run's snapshot to the models again. Nothing is sent or stored."""
        return await _replay(Trials(upstreams, account), await get_run(account, run), ask)


class Trials:
    """Asks for a verdict or a reply that is neither stored nor sent."""

    def __init__(self, upstreams: Upstreams, account: str) -> None:
        self._ask = upstreams.ask
        self._path = f"/accounts/{quote(account, safe='')}/trials"

    async def verdict(self, trial: Trial) -> TriedVerdict:
        return await self._ask(Service.JUDGE, f"{self._path}/verdict", trial, TriedVerdict)

    async def reply(self, trial: Trial) -> TriedReply:
        return await self._ask(Service.RESPONDER, f"{self._path}/reply", trial, TriedReply)


async def _replay(trials: Trials, run: RunInFull, ask: ReplayAsk) -> Replayed:
    """Replays a run. With its own persona it gets the prompts on record, not those of today."""
    if (snapshot := run.snapshot) is None or snapshot.script is not None:
        raise BadInput("console.api.nothing_to_replay")
    prompts = {call.role: list(call.messages) for call in reversed(run.model_calls)}
    was_judged = "judge" in prompts
    if ask.persona is not None:
        snapshot, prompts = snapshot.model_copy(update={"persona": ask.persona}), {}
    usage: list[Usage] = []
    new = ReplaySide(verdict=run.verdict, reason=run.reason, reason_phrase=run.reason_phrase)
    if was_judged:
        trial = Trial(snapshot=snapshot, prompt=prompts.get("judge"), model=ask.judge_model)
        judged = await trials.verdict(trial)
        snapshot, usage = judged.snapshot, list(judged.usage)
        new = ReplaySide(verdict=judged.verdict, reason=judged.reason)
        if judged.verdict is None:
            failure = {"failure": judged.reason, "failure_phrase": judged.failure_phrase}
            new = new.model_copy(update=failure)
    if new.verdict is Verdict.REPLY:
        trial = Trial(snapshot=snapshot, prompt=prompts.get("reply"), model=ask.model)
        said = await trials.reply(trial)
        usage += said.usage
        written = said.model_dump(include={"failure", "gate"})
        written |= {"words": said.bubbles, "failure_phrase": said.failure_phrase}
        new = new.model_copy(update=written)
    return Replayed(old=ReplaySide.of(run), new=new, usage=added_up(usage))
