"""Distilling a persona. It stores nothing: the owner accepts a draft by putting it."""

from fastapi import APIRouter, Response

from yanshi_contracts.common.model_calls import ModelCall, usage_of
from yanshi_contracts.memory.distilling import (
    CharacterAsk,
    DistilAsk,
    Distilled,
    Groundwork,
    Interview,
    LeftOut,
)
from yanshi_runtime.clock import Clock
from yanshi_runtime.errors import BadInput
from yanshi_runtime.http.routing import NO_CHANGE
from yanshi_runtime.models.client import Answer, ModelClient
from yanshi_runtime.models.endpoint import Messages
from yanshi_runtime.processes.streamed_task import StreamedTask, steps_of
from yanshi_runtime.settings.models import Role
from yanshi_runtime.settings.root import Settings

A = "/accounts/{account}"


def add_routes(router: APIRouter, settings: Settings, clock: Clock) -> None:
    work = StreamedTask(settings)

    @router.post(f"{A}/distil/groundwork", openapi_extra=NO_CHANGE, **steps_of(Groundwork))
    async def lay_groundwork(account: str, ask: DistilAsk) -> Response:
        """Measure the owner's lines, and say what a model could be shown. It calls none."""
        return work.run("yanshi_history.tasks.entry_points:groundwork", account, ask)

    @router.post(f"{A}/distil/character")
    async def write_character(account: str, ask: CharacterAsk) -> Distilled:
        """Send an offer's material to the model, and add the claims that pass to the draft."""
        return await _characterise(settings, clock, account, ask)

    @router.post("/distil/interview", openapi_extra=NO_CHANGE)
    async def draft_from_interview(answers: Interview) -> Distilled:
        """A draft for an owner with no history. It calls no model."""
        from yanshi_history.persona.interview import from_answers

        return from_answers(answers)


async def _characterise(
    settings: Settings, clock: Clock, account: str, ask: CharacterAsk
) -> Distilled:
    """One call writes the character, and a second checks it."""
    from yanshi_history.persona import claims, drafting

    material = [*ask.material.lines, *ask.material.memories]
    if not (settings.models.resolve("memory") and settings.models.resolve("review")):
        raise BadInput("memory.api.no_model")
    if not material:
        raise BadInput("memory.api.no_material")
    calls: list[ModelCall] = []
    failed: list[Answer] = []

    async def answer_to(role: Role, prompt: Messages) -> str:
        async with ModelClient(settings, role, clock) as model:
            answer = await model.ask(account, prompt)
        calls.extend(answer.calls)
        if answer.text is None:
            failed.append(answer)
        return answer.text or ""

    written = await answer_to("memory", claims.writing(material, ask.material.language))
    sayings = [each.text for each in ask.draft.habits.sayings] if ask.draft.habits else []
    found = claims.read_claims(written, material, set(ask.material.names), sayings)
    if checked := [claim for claim in found if not claim.refusal]:
        checked = claims.judged(checked, await answer_to("review", claims.checking(checked)))
    passed = [claim for claim in checked if not claim.refusal]
    return Distilled(
        draft=drafting.with_claims(ask.draft, passed),
        passed=len(passed),
        left_out=tuple(LeftOut.because(c.text, c.refusal) for c in found + checked if c.refusal),
        error="; ".join(each.error for each in failed),
        error_phrase=failed[0].error_phrase if failed else None,
        usage=usage_of(calls),
    )
