"""`yanshi eval`: scores a model and a persona on made-up scenes."""

import asyncio
import sys
from collections.abc import Sequence
from dataclasses import dataclass

from yanshi_cli.evaluation import check_scoring
from yanshi_cli.evaluation.scenes import Scene, scenes_by_kind
from yanshi_cli.evaluation.trials import Trials
from yanshi_cli.inspection.costs import spent
from yanshi_cli.terminal import show, show_table
from yanshi_contracts.common.model_calls import ModelCall, usage_of
from yanshi_contracts.judge.personas import Persona
from yanshi_contracts.judge.turns import Verdict
from yanshi_prompts.transcript import as_data
from yanshi_runtime.errors import SetupError

_CHECK = "check"


@dataclass(frozen=True)
class _Result:
    kind: str
    scene: Scene
    wrong_verdict: str
    reply: str | None
    """None where no reply is right."""
    faults: Sequence[str]
    calls: Sequence[ModelCall]


async def evaluate(trials: Trials, persona: Persona, only: str | None, at_once: int) -> None:
    kinds = scenes_by_kind()
    if only not in (None, _CHECK, *kinds):
        raise SetupError("cli.evaluation.no_scenes", kind=only, kinds=[*kinds, _CHECK])
    chosen = [(kind, each) for kind in kinds if only in (None, kind) for each in kinds[kind]]
    calls: list[ModelCall] = []
    async with trials:
        if chosen:
            calls += await _evaluate_scenes(trials, persona, chosen, at_once)
        if only in (None, _CHECK):
            calls += await _evaluate_check(trials, at_once)
    show("", *spent(usage_of(calls)))
    show("The scenes and drafts are made up and model-labelled, and replies are scored by pattern.")


async def _evaluate_check(trials: Trials, at_once: int) -> list[ModelCall]:
    first, *rest = check_scoring.shipped_cases()
    results = await check_scoring.score(trials, [first], at_once)
    _require_an_answer(results[0].checked.calls)
    results += await check_scoring.score(trials, rest, at_once)
    show("")
    for each in results:
        if not each.is_right:
            answer, case = each.checked.answer, each.case
            show(f"check: {as_data(case.heard)} → {as_data(case.reply)}")
            show(f"  should {case.want}, but: {answer.flaw if answer else each.checked.failure}")
    show(check_scoring.summary(results))
    return check_scoring.calls_of(results)


def _require_an_answer(calls: Sequence[ModelCall]) -> None:
    """Stops after a first try, so that a wrong key is one line and not a table of zeros."""
    if not any(call.answer is not None for call in calls):
        raise SetupError("cli.evaluation.no_answer", cause=calls[-1].error_phrase)


async def _evaluate_scenes(
    trials: Trials, persona: Persona, chosen: Sequence[tuple[str, Scene]], at_once: int
) -> list[ModelCall]:
    slots = asyncio.Semaphore(at_once)

    async def play(kind: str, scene: Scene) -> _Result:
        async with slots:
            result = await _play(trials, persona, kind, scene)
        print(".", end="", file=sys.stderr, flush=True)
        return result

    first = await play(*chosen[0])
    _require_an_answer(first.calls)
    results = [first, *await asyncio.gather(*(play(*each) for each in chosen[1:]))]
    print(file=sys.stderr)
    _report(results)
    return [call for each in results for call in each.calls]


async def _play(trials: Trials, persona: Persona, kind: str, scene: Scene) -> _Result:
    """Plays one scene. The reply is tried whatever the judge said, so each role is scored."""
    snapshot = scene.snapshot(persona)
    judged = await trials.judge(snapshot)
    wrong = judged.failure
    if judged.opinion is not None:
        if judged.opinion.action not in scene.verdicts:
            wrong = f"{judged.opinion.action}, not {' or '.join(scene.verdicts)}"
        elif judged.opinion.action is Verdict.REPLY:
            snapshot = judged.opinion.applied_to(snapshot)
    if Verdict.REPLY not in scene.verdicts:
        return _Result(kind, scene, wrong, None, (), judged.calls)
    composed = await trials.reply(snapshot)
    reply = " / ".join(bubble.written for bubble in composed.bubbles)
    faults = list(dict.fromkeys(scene.faults(composed)))
    return _Result(kind, scene, wrong, reply, faults, judged.calls + composed.calls)


def _report(results: Sequence[_Result]) -> None:
    for each in results:
        if each.wrong_verdict or each.faults:
            show(f"{each.kind}: {as_data(each.scene.new[-1])}")
        if each.wrong_verdict:
            show(f"  verdict: {each.wrong_verdict}")
        if each.faults:
            show(f"  reply: {as_data(each.reply or '')} ({'; '.join(each.faults)})")
    groups = {each.kind: [r for r in results if r.kind == each.kind] for each in results}
    show("")
    show_table(
        [
            ("kind", "verdicts right", "replies right"),
            *(_score(kind, group) for kind, group in (groups | {"all": list(results)}).items()),
        ]
    )


def _score(kind: str, results: Sequence[_Result]) -> tuple[str, str, str]:
    replies = [each for each in results if each.reply is not None]
    return (
        kind,
        f"{sum(not each.wrong_verdict for each in results)}/{len(results)}",
        f"{sum(not each.faults for each in replies)}/{len(replies)}" if replies else "-",
    )
