"""A spool's lines as the bodies of `POST A/imports`."""

from collections.abc import Iterator
from typing import Any

from yanshi_contracts.ingest.history import MAX_IMPORT_LINES
from yanshi_history.exports.records import Chat
from yanshi_history.exports.spool import Spool

USUAL_LINES = 5000
# JSON takes six bytes for a character at worst, and a body may have 2 MiB.
_MAX_CHARS = 340_000
_USUAL_CHARS = 250_000
_CHARS_AROUND_A_LINE = 12


def batches(spool: Spool) -> Iterator[dict[str, Any]]:
    chat, minute, chars = Chat(), 0, 0
    lines: list[tuple[object, ...]] = []
    places: dict[int, int] = {}

    def batch() -> dict[str, Any]:
        speakers = [vars(spool.parts[voice].speaker) for voice in places]
        return {"chat": chat.id, "chat_name": chat.name, "speakers": speakers, "lines": lines}

    for voice, at, kind, text, id, quotes, sticker in spool.identified():
        _, its_chat, speaker = spool.parts[voice]
        size = len(text) + (len(id + quotes + sticker) >> 1) + _CHARS_AROUND_A_LINE
        if voice not in places:
            size += len(speaker.id + speaker.name) + _CHARS_AROUND_A_LINE
        if lines and (
            its_chat.id != chat.id
            or (at // 60 != minute and (len(lines) >= USUAL_LINES or chars > _USUAL_CHARS))
            or len(lines) == MAX_IMPORT_LINES
            or chars + size > _MAX_CHARS
        ):
            yield batch()
            lines, places, chars = [], {}, 0
        chat, minute, chars = its_chat, at // 60, chars + size
        lines.append((id, places.setdefault(voice, len(places)), at, kind, text, quotes, sticker))
    if lines:
        yield batch()
