"""A talk's lines as the bodies of `POST A/imports`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from yanshi_contracts.ingest.history import MADE_UP_ID, MAX_IMPORT_LINES, Speaker, digest
from yanshi_history.exports.talk import Row, Sender, Talk

USUAL_LINES = 5000
# JSON takes six bytes for a character at worst, and a body may have 2 MiB.
_MAX_CHARS = 340_000
_USUAL_CHARS = 250_000
_CHARS_AROUND_A_LINE = 12


def batches(talk: Talk, speakers: Mapping[Sender, Speaker]) -> Iterator[dict[str, Any]]:
    """Yields `speakers`, `lines` and `is_last` of each batch."""
    by_place = [speakers[sender] for sender in talk.senders]
    minute = chars = 0
    lines: list[tuple[object, ...]] = []
    places: dict[int, int] = {}

    def batch(*, is_last: bool) -> dict[str, Any]:
        return {
            "speakers": [vars(by_place[each]) for each in places],
            "lines": lines,
            "is_last": is_last,
        }

    for sender, at, kind, text, id, quotes, sticker in _with_ids(talk, by_place):
        size = len(text) + len(id + quotes + sticker) // 2 + _CHARS_AROUND_A_LINE
        if sender not in places:
            size += len(by_place[sender].id + by_place[sender].name) + _CHARS_AROUND_A_LINE
        if lines and (
            (at // 60 != minute and (len(lines) >= USUAL_LINES or chars > _USUAL_CHARS))
            or len(lines) == MAX_IMPORT_LINES
            or chars + size > _MAX_CHARS
        ):
            yield batch(is_last=False)
            lines, places, chars = [], {}, 0
        minute, chars = at // 60, chars + size
        lines.append((id, places.setdefault(sender, len(places)), at, kind, text, quotes, sticker))
    yield batch(is_last=True)


def _with_ids(talk: Talk, speakers: Sequence[Speaker]) -> Iterator[Row]:
    """Yields the rows, where a line with no id gets one that the same line would get again."""
    minute, seen = 0, dict[str, int]()
    for row in talk.rows():
        sender, at, kind, text, id, quotes, sticker = row
        if id:
            yield row
            continue
        if at // 60 != minute:
            minute, seen = at // 60, {}
        speaker = speakers[sender]
        said = f"{'' if speaker.mine else speaker.id}\0{kind}\0{text}"
        stem = f"{MADE_UP_ID}{at:x}-{digest(said)}"
        seen[stem] = seen.get(stem, 0) + 1
        yield sender, at, kind, text, f"{stem}-{seen[stem]}", quotes, sticker
