"""The earlier lines that the judge model sees, chosen so that a provider's prefix cache hits."""

from zlib import crc32

from yanshi_contracts.judge.turns import Line, Snapshot

FEWEST_LINES, MOST_LINES = 12, 32


def latest_lines(snapshot: Snapshot) -> tuple[Line, ...]:
    """Returns the latest lines, starting at one that stays the first for many calls in a row.

    A fixed number of lines would start at another line in each call. So the first line is the one
    whose id has the least checksum, among those that are neither too near nor too far back.
    """
    lines = snapshot.context
    if len(lines) <= (FEWEST_LINES if snapshot.is_cut else MOST_LINES):
        return lines
    starts = range(max(0, len(lines) - MOST_LINES), len(lines) - FEWEST_LINES + 1)
    return lines[min(starts, key=lambda start: crc32(lines[start].id.encode())) :]
