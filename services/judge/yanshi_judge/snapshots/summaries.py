"""Summaries of what no longer fits in a prompt. They stay with their chat, and become no memory."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from yanshi_contracts.common.model_calls import ModelCall
from yanshi_contracts.common.words import say
from yanshi_contracts.judge.turns import Snapshot
from yanshi_judge.messages.store import StoredLine
from yanshi_judge.snapshots.building import Budget, as_line, tokens_of
from yanshi_prompts.transcript import Transcript, as_data, sections
from yanshi_runtime.models.client import ModelClient
from yanshi_runtime.models.tokens import cut_to_tokens

MAX_SEGMENTS = 4


@dataclass(frozen=True)
class WrittenSummary:
    text: str
    """Empty if the model gave nothing. The cut is marked either way."""
    calls: tuple[ModelCall, ...]


async def summarise(
    model: ModelClient,
    account: str,
    snapshot: Snapshot,
    rows: Sequence[StoredLine],
    earlier: str = "",
) -> WrittenSummary:
    """Summarises the latest few segments of the lines, with a call for each, side by side."""
    if not rows:
        return WrittenSummary("", ())
    budget, language = Budget(snapshot.settings.context_tokens), snapshot.language
    every = _segments(rows, budget.total)
    segments = every[-MAX_SEGMENTS:]
    size = budget.summary // len(segments)
    instruction = say(snapshot.language, "judge.snapshots.summarise", size=size * 2 // 3)
    task = {"role": "system", "content": instruction}
    transcript = Transcript(snapshot.timezone, snapshot.language)
    prompts = [
        sections(
            {
                say(language, "prompts.summary"): [
                    as_data(earlier) if segment is segments[0] else ""
                ],
                say(language, "prompts.context"): transcript.lines(
                    as_line(row, budget.total) for row in segment
                ),
            }
        )
        for segment in segments
    ]
    answers = await asyncio.gather(
        *(model.ask(account, [task, {"role": "user", "content": each}]) for each in prompts)
    )
    parts = [
        cut_to_tokens(answer.text, size) if answer.text else say(language, "prompts.gap")
        for answer in answers
    ]
    text = " ".join([say(language, "prompts.gap")] * (len(every) > len(segments)) + parts)
    calls = tuple(call for answer in answers for call in answer.calls)
    return WrittenSummary(text if any(answer.text for answer in answers) else "", calls)


def _segments(rows: Sequence[StoredLine], budget: int) -> list[list[StoredLine]]:
    segments: list[list[StoredLine]] = []
    room = 0
    for row in reversed(rows):
        cost = tokens_of(row, budget)
        if cost > room:
            segments.append([])
            room = budget
        segments[-1].append(row)
        room -= cost
    return [segment[::-1] for segment in reversed(segments)]
