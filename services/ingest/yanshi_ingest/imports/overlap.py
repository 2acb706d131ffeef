"""Which lines of an export the archive already has. Each stored message accounts for one line."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from yanshi_contracts.ingest.history import (
    MADE_UP_ID,
    NOTICES,
    ONLY_A_NAME,
    ImportedLine,
    Speaker,
    content_of,
)
from yanshi_contracts.ingest.messages import Origin

DRIFT_S = 10
"""The twin's own lines are dated by this machine's clock, and an export by the app's."""


class Stored(NamedTuple):
    seq: int
    id: str
    sender: str
    origin: str
    at: int
    kind: str
    text: str
    is_erased: bool
    exported_name: str
    """The name that an export gave its sender. Empty for a live message."""


class Sorted(NamedTuple):
    new: Sequence[ImportedLine]
    erased: int
    matched: Sequence[int]
    """The `seq` of each stored message that accounts for a line."""


def sort_out(
    lines: Sequence[ImportedLine], speakers: Sequence[Speaker], stored: Sequence[Stored]
) -> Sorted:
    if not stored:
        return Sorted(lines, 0, ())
    ids, stored_ids = {line[0] for line in lines}, {row.id for row in stored}
    erased = sum(row.is_erased for row in stored if row.id in ids)
    free: dict[tuple[int, str | None], list[Stored]] = {}
    for row in stored:
        if row.id not in ids:
            content = None if row.is_erased else content_of(row.kind, row.text)
            for minute in _minutes(row):
                free.setdefault((minute, content), []).append(row)
    new = [line for line in lines if line[0] not in stored_ids]
    # Those who are surely the same person go first, so that a mere name takes only what is left.
    taken: set[str] = set()
    for exactly in (True, False):
        new = list(_unmatched(new, speakers, free, taken, exactly=exactly)) if free else new
    erased += sum(row.is_erased for row in stored if row.id in taken)
    return Sorted(new, erased, [row.seq for row in stored if row.id in ids or row.id in taken])


def sort_out_whoever_spoke(lines: Sequence[ImportedLine], stored: Sequence[Stored]) -> Sorted:
    """Like `sort_out`, for messages of the same talk that may be under the wrong people."""
    free: dict[tuple[int, str], list[int]] = {}
    for row in stored:
        free.setdefault((row.at // 60, content_of(row.kind, row.text)), []).append(row.seq)
    new, matched = [], []
    for line in lines:
        _, _, at, kind, text, _, _ = line
        if alike := free.get((at // 60, content_of(kind, text))):
            matched.append(alike.pop())
        else:
            new.append(line)
    return Sorted(new, 0, matched)


def _unmatched(
    lines: Iterable[ImportedLine],
    speakers: Sequence[Speaker],
    free: dict[tuple[int, str | None], list[Stored]],
    taken: set[str],
    *,
    exactly: bool,
) -> Iterator[ImportedLine]:
    for line in lines:
        id, place, at, kind, text, _, _ = line
        speaker, alike = speakers[place], free.get((at // 60, content_of(kind, text)), [])
        if not exactly and speaker.id.startswith(ONLY_A_NAME):
            # It may be what an erased person said, and that must not come back under a name.
            alike = [*alike, *free.get((at // 60, None), ())]
        for row in alike:
            is_theirs = row.sender == speaker.id if exactly else _may_be_by(row, speaker)
            if is_theirs and row.id not in taken and _may_be(row, id, at):
                taken.add(row.id)
                break
        else:
            yield line


def _may_be(row: Stored, id: str, at: int) -> bool:
    if _is_the_twins(row):
        return True
    if not (id.startswith(MADE_UP_ID) or row.id.startswith(MADE_UP_ID)):
        return False
    if id.rpartition("-")[0] == row.id.rpartition("-")[0]:
        return False
    # Second 0 may stand for any: text exports and spreadsheets keep only the minute.
    return abs(at - row.at) <= 1 or at % 60 == 0 or row.at % 60 == 0


def _may_be_by(row: Stored, speaker: Speaker) -> bool:
    if row.kind in NOTICES or _is_the_twins(row):
        return True
    if speaker.mine or row.origin == Origin.OWNER:
        return speaker.mine and row.origin == Origin.OWNER
    # An import of the same talk has had its names put right by now: this is someone else.
    if row.exported_name and speaker.name and row.exported_name != speaker.name:
        return False
    return speaker.id.startswith(ONLY_A_NAME) != row.sender.startswith(ONLY_A_NAME)


def _is_the_twins(row: Stored) -> bool:
    return row.origin in (Origin.TWIN, Origin.UNSURE)


def _minutes(row: Stored) -> set[int]:
    drift = DRIFT_S if _is_the_twins(row) else 0
    return {(row.at - drift) // 60, (row.at + drift) // 60}
