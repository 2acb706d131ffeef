"""Which of the twin's turns the owner's own words stand in for. No clock or database inside."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from yanshi_contracts.ingest.messages import Kind, Origin
from yanshi_judge.messages.store import StoredLine
from yanshi_judge.verdicts.throttle import NOTICES

LINES_READ = 40

_SAME_ANSWER_WITHIN = timedelta(minutes=2)
_ANSWERS_IN_A_GROUP_WITHIN = timedelta(minutes=10)
_ANSWERS_IN_PRIVATE_WITHIN = timedelta(hours=12)
_DRAFT_IN_A_GROUP_WITHIN_LINES = 10
_SILENCE_IN_A_GROUP_WITHIN_LINES = 3


@dataclass(frozen=True)
class Window:
    """A run, as far as pairing needs it."""

    run: str
    messages: Sequence[str]
    has_draft: bool
    """A draft of it went unsent, and the owner has not decided it."""
    was_silent: bool
    """The twin chose to say nothing, or no draft of it passed, or the owner discarded that."""


def split_answer(rows: Sequence[StoredLine]) -> tuple[Sequence[StoredLine], list[StoredLine]]:
    """Returns the lines before the owner's answer with which `rows` end, and that answer's."""
    start = len(rows)
    while start and rows[start - 1].origin == Origin.OWNER:
        if start < len(rows) and rows[start].at - rows[start - 1].at > _SAME_ANSWER_WITHIN:
            break
        start -= 1
    return rows[:start], [row for row in rows[start:] if row.kind == Kind.TEXT]


def unanswered(rows: Sequence[StoredLine], at: datetime, quoted: str | None) -> list[StoredLine]:
    """Returns the others' lines that an answer at that time can be meant for, oldest first."""
    heard: list[StoredLine] = []
    for row in reversed(rows):
        if row.kind in NOTICES:
            continue
        if row.origin != Origin.OTHER:
            break
        heard.append(row)
    in_group = any(row.in_group for row in heard)
    if quoted is not None and in_group:
        return [row for row in heard if row.id == quoted]
    within = _ANSWERS_IN_A_GROUP_WITHIN if in_group else _ANSWERS_IN_PRIVATE_WITHIN
    return [row for row in reversed(heard) if at - row.at < within]


def window_answered(heard: Sequence[StoredLine], newest_first: Sequence[Window]) -> Window | None:
    """Returns the latest window among these lines that has a draft, or else the silent last one."""
    in_group = any(row.in_group for row in heard)
    near = windows_of(heard[-_DRAFT_IN_A_GROUP_WITHIN_LINES:] if in_group else heard, newest_first)
    if drafted := [each for each in near if each.has_draft]:
        return drafted[0]
    last = windows_of(heard[-_SILENCE_IN_A_GROUP_WITHIN_LINES:] if in_group else heard, near)
    return last[0] if last and last[0].was_silent else None


def windows_of(heard: Sequence[StoredLine], windows: Sequence[Window]) -> list[Window]:
    ids = {row.id for row in heard}
    return [each for each in windows if not ids.isdisjoint(each.messages)]
