"""Counts the owner's part in a group's lines. No clock or database inside."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Protocol

from yanshi_contracts.ingest.messages import Origin
from yanshi_contracts.ingest.participation import Answered, Participation

MAX_LINES = 3000
_ANSWERED_WITHIN = timedelta(minutes=5)


class CountedLine(Protocol):
    id: str
    sender: str
    origin: str
    at: datetime
    quotes: str | None


def count(lines: Sequence[CountedLine]) -> Participation:
    """Returns the counts for these lines, which come oldest first.

    An owner's line answers the line that it quotes, or else the one just before it.
    """
    others = {line.id: line.sender for line in lines if line.origin == Origin.OTHER}
    answered: set[str] = set()
    spoke_at: list[datetime] = []
    for before, line in zip([None, *lines], lines, strict=False):
        if line.origin != Origin.OWNER:
            continue
        spoke_at.append(line.at.astimezone(UTC))
        if line.quotes:
            answered.add(line.quotes)
        elif before and line.at - before.at <= _ANSWERED_WITHIN:
            answered.add(before.id)
    answers = Counter(others[each] for each in answered if each in others)
    hours = Counter(at.hour for at in spoke_at)
    return Participation(
        lines=len(others) + len(spoke_at),
        owner_lines=len(spoke_at),
        owner_days=len({at.date() for at in spoke_at}),
        owner_hours=tuple(hours[hour] for hour in range(24)),
        members={
            sender: Answered(lines=said, answers=answers[sender])
            for sender, said in Counter(others.values()).items()
        },
    )
