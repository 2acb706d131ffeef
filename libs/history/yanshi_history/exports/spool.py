"""Exports, read whole into a temporary file before any of them is used.

So a file that turns out to be cut off adds nothing, the owner is known before the first line is
stored, and lines come back in order of chat and time without being held in memory.
"""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from itertools import count, islice

from yanshi_contracts.common.words import phrase
from yanshi_contracts.ingest.history import MAX_IMPORT_TEXT_CHARS, NOTICES
from yanshi_history.exports.records import Export, Record, Unreadable, storable
from yanshi_history.exports.source import Source
from yanshi_history.exports.talk import Sender, Talk
from yanshi_history.exports.times import Times
from yanshi_history.formats import detection
from yanshi_runtime.text.incoming import clean

_ROWS_AT_ONCE = 200
_MAX_SENDERS = 100_000
_SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA cache_size = -8000;
CREATE TABLE lines (
    talk INT, sender INT, at INT, kind TEXT, text TEXT, id TEXT, quotes TEXT, sticker TEXT
);
"""
_INDEX = "CREATE INDEX IF NOT EXISTS lines_in_order ON lines (talk, at)"


class Spool:
    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        self._database.executescript(_SCHEMA)
        self._numbers = count()

    def close(self) -> None:
        self._database.close()

    def load(self, source: Source, times: Times, progress: Callable[[float], None]) -> list[Talk]:
        """Reads a file, and returns its chats: at least one."""
        export, talks = Export(), dict[str, Talk]()
        rows = self._rows(detection.read(source, export, times), export, talks)
        try:
            while chunk := list(islice(rows, _ROWS_AT_ONCE)):
                self._database.executemany("INSERT INTO lines VALUES (?,?,?,?,?,?,?,?)", chunk)
                progress(source.done())
            self._database.execute(_INDEX)
        except sqlite3.OperationalError as error:
            raise Unreadable("history.exports.no_temporary_copy", error=error) from None
        bad_rows = [phrase("history.exports.bad_row", row=row) for row in export.first_bad_rows[:3]]
        if not talks:
            raise Unreadable("history.exports.no_message", rows=bad_rows)
        senders = (sender for talk in talks.values() for sender in talk.senders)
        if export.without_sender and not any(each.person and not each.mine for each in senders):
            raise Unreadable("history.exports.only_the_owner", rows=bad_rows)
        return list(talks.values())

    def _rows(
        self, records: Iterable[Record], export: Export, talks: dict[str, Talk]
    ) -> Iterator[tuple[object, ...]]:
        places: dict[tuple[str, str, str, bool], int] = {}
        for chat, sender, name, mine, at, kind, text, id, quotes, sticker in records:
            if len(text) > MAX_IMPORT_TEXT_CHARS:
                text = text[:MAX_IMPORT_TEXT_CHARS]
                export.shortened += 1
            text = text if text.isprintable() else clean(text)
            if (talk := talks.get(chat)) is None:
                first_line = f"{at // 60} {text}"
                talk = talks[chat] = Talk(
                    self._database, next(self._numbers), export, chat, first_line
                )
            key = (chat, "", "", False) if kind in NOTICES else (chat, sender, name, mine)
            if (place := places.get(key)) is None:
                if len(places) == _MAX_SENDERS:
                    raise Unreadable("history.exports.many_senders", most=_MAX_SENDERS)
                place = places[key] = len(talk.senders)
                talk.senders.append(Sender(storable(key[1]), storable(key[2]), key[3]))
                talk.hash.update(repr(key).encode())
            talk.counts[place] += 1
            talk.hash.update(f"{at} {place} {text}\0".encode())
            yield talk.number, place, at, str(kind), text, id, quotes, sticker
