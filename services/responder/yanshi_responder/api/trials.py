"""The reply model on trial: on one snapshot, and in the blind test."""

from fastapi import APIRouter, Response

from yanshi_contracts.judge.trials import Trial, TriedReply
from yanshi_contracts.memory.distilling import BlindOffers, BlindTestAsk, BlindTested
from yanshi_responder.replies.composer import Composer
from yanshi_responder.trials import one_reply
from yanshi_runtime.clock import Clock
from yanshi_runtime.http.routing import NO_CHANGE
from yanshi_runtime.models.client import dry_run_client
from yanshi_runtime.processes.streamed_task import StreamedTask, steps_of
from yanshi_runtime.settings.root import Settings

A = "/accounts/{account}"


def add_routes(router: APIRouter, settings: Settings, clock: Clock) -> None:
    work = StreamedTask(settings)

    @router.post(f"{A}/trials/reply", openapi_extra=NO_CHANGE)
    async def try_reply(account: str, trial: Trial) -> TriedReply:
        """What the twin would say, past the gate and the check, with no tools. Nothing is sent."""
        snapshot = trial.snapshot
        if trial.model is not None:
            chat = snapshot.settings.model_copy(update={"model": trial.model})
            snapshot = snapshot.model_copy(update={"settings": chat})
        async with (
            dry_run_client(settings, "reply", clock) as model,
            dry_run_client(settings, "check", clock) as check_model,
        ):
            composer = Composer(settings, model, check_model)
            return await one_reply.try_reply(composer, account, snapshot, trial.prompt)

    @router.post(f"{A}/blind-test/offers", openapi_extra=NO_CHANGE, **steps_of(BlindOffers))
    async def offer_blind_test(account: str, ask: BlindTestAsk) -> Response:
        """What the blind test would send to the model. It calls none."""
        return work.run("yanshi_responder.trials.blind_test:offers", account, ask)

    @router.post(f"{A}/blind-test", **steps_of(BlindTested))
    async def run_blind_test(account: str, ask: BlindTestAsk) -> Response:
        """Send the latest real exchanges to the model, and score its answers."""
        return work.run("yanshi_responder.trials.blind_test:run", account, ask)
