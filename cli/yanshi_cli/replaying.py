"""`yanshi replay`: stored snapshots against another persona or model, old beside new."""

from collections.abc import Sequence

from yanshi_cli.explaining import spent
from yanshi_cli.terminal import show, show_table
from yanshi_cli.trials import Trials
from yanshi_contracts.calls import ModelCall
from yanshi_contracts.personas import Persona
from yanshi_contracts.runs import RunInFull
from yanshi_contracts.turns import Snapshot, Verdict
from yanshi_responder.composer import Prompt
from yanshi_runtime.transcript import Transcript, as_data


async def replay(trials: Trials, runs: Sequence[RunInFull], persona: Persona | None) -> None:
    calls: list[ModelCall] = []
    async with trials:
        for run in runs:
            show(f"Run {run.id}, in {run.chat}")
            if run.snapshot is None or run.snapshot.script is not None:
                show("  There is nothing to replay: it has no snapshot, or no model wrote it.\n")
            else:
                calls += await _replay_one(trials, run, run.snapshot, persona)
    show(*spent(calls), "Nothing was sent.")


async def _replay_one(
    trials: Trials, run: RunInFull, snapshot: Snapshot, persona: Persona | None
) -> list[ModelCall]:
    """With its own persona it gets the prompts on record, whatever has been edited since."""
    lines = Transcript(snapshot.timezone, "en").lines(snapshot.window)
    show(*(f"  {line}" for line in lines))
    judge_prompt, reply_prompt = _recorded(run, "judge"), _recorded(run, "reply")
    was_judged = judge_prompt is not None
    calls: list[ModelCall] = []
    if persona is not None:
        snapshot = snapshot.model_copy(update={"persona": persona})
        judge_prompt = reply_prompt = None
    verdict, reason, said = run.verdict, run.reason, ""
    if was_judged:
        judged = await trials.judge(snapshot, judge_prompt)
        calls += judged.calls
        verdict, reason = Verdict.SILENCE, judged.failure
        if judged.opinion is not None:
            verdict, reason = judged.opinion.action, judged.opinion.reason
            snapshot = judged.opinion.applied_to(snapshot)
    if verdict is Verdict.REPLY:
        composed = await trials.reply(snapshot, reply_prompt)
        calls += composed.calls
        said = " / ".join(each.written for each in composed.bubbles) or f"({composed.failure})"
    show_table(
        [
            ("", "old", "new"),
            ("  verdict", run.verdict, verdict),
            ("  reason", as_data(run.reason), as_data(reason)),
            ("  words", as_data(" / ".join(run.draft)), as_data(said)),
        ]
    )
    show("")
    return calls


def _recorded(run: RunInFull, role: str) -> Prompt | None:
    return next((list(call.messages) for call in run.model_calls if call.role == role), None)
