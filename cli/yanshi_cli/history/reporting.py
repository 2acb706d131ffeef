"""`yanshi report`: where its lines come from."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta, tzinfo
from pathlib import Path

from yanshi_cli.history.loading import complain, given, progress, show_flaws
from yanshi_contracts.history import LATEST_SECOND, MAX_SHOWN_TEXT_CHARS, StoredLine
from yanshi_runtime.errors import SetupError
from yanshi_twin.exports.cast import Told
from yanshi_twin.exports.records import UnknownFormat, Unreadable
from yanshi_twin.exports.spool import Spool
from yanshi_twin.exports.times import Times


def period(since: str | None, until: str | None, zone: tzinfo) -> range:
    """Unix seconds. Each end is a year, a month or a day, and is included."""
    start = _bounds(since, zone)[0] if since else 0
    end = _bounds(until, zone)[1] if until else LATEST_SECOND
    return range(*(min(max(second, 0), LATEST_SECOND) for second in (start, end)))


def _bounds(text: str, zone: tzinfo) -> tuple[int, int]:
    try:
        parts = [int(part) for part in text.split("-", 2)]
        year, month, day = [*parts, 1, 1][:3]
        start = datetime(year, month, day, tzinfo=zone)
        end = start + timedelta(days=(366, 31, 1)[len(parts) - 1])
    except (ValueError, OverflowError):
        raise SetupError(f"{text!r} is not a date like 2025, 2025-06 or 2025-06-30.") from None
    return int(start.timestamp()), int((end if len(parts) == 3 else end.replace(day=1)).timestamp())


class Exports:
    """Files, read as if they had been imported."""

    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        self._files = 0
        self.names: dict[str, str] = {}

    def add(self, paths: Sequence[Path], told: Told, times: Times) -> None:
        for file in given(paths):
            try:
                with progress(f"Reading {file.source.path.name}") as advance:
                    loaded = self._spool.load(file.source, times, advance)
                self.names |= {chat.id: chat.name for chat in self._spool.place(loaded, told)}
            except Unreadable as error:
                if not (file.is_optional and isinstance(error, UnknownFormat)):
                    complain(file.label, error)
                    raise SetupError("No report was made.") from None
                complain(f"{file.label}: left out", error)
            else:
                self._files += 1
                show_flaws(loaded.export)

    def find_chat(self, wanted: str) -> str:
        found = [id for id, name in self.names.items() if wanted in (id, name)]
        if len(found) != 1:
            chats = ", ".join(f"{name!r} ({id!r})" for id, name in list(self.names.items())[:30])
            raise SetupError(f"Give --chat one of these: {chats}.")
        return found[0]

    def lines(self, only: str | None, span: range) -> Iterator[StoredLine]:
        """Where files overlap, a line counts once."""
        whose = {
            voice: (chat.id, speaker.id, speaker.name, "owner" if speaker.mine else "other")
            for voice, (_, chat, speaker) in self._spool.parts.items()
        }
        since, until, is_alone = span.start, span.stop, self._files == 1
        moment, seen = 0, set[tuple[str, str]]()
        rows = self._spool.rows() if is_alone else self._spool.identified()
        for voice, at, kind, text, id, _, sticker in rows:
            chat, sender, name, origin = whose[voice]
            if not since <= at < until or (only and chat != only):
                continue
            if not is_alone:
                if at != moment:
                    moment, seen = at, set()
                if (chat, id) in seen:
                    continue
                seen.add((chat, id))
            yield chat, at, sender, name, origin, kind, text[:MAX_SHOWN_TEXT_CHARS], sticker, id
