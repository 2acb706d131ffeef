"""Exports, read whole into a temporary file before any of them is used.

So a file that turns out to be cut off adds nothing, the owner is known before the first line is
stored, and lines come back in order of chat and time without being held in memory.
"""

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from hashlib import blake2b
from itertools import islice
from typing import NamedTuple

from yanshi_contracts.common.words import phrase
from yanshi_contracts.ingest.history import MADE_UP_ID, MAX_IMPORT_TEXT_CHARS, NOTICES, Speaker
from yanshi_history.exports.participants import ImportHints, Sender, identify
from yanshi_history.exports.records import Chat, Export, Record, Unreadable
from yanshi_history.exports.source import Source
from yanshi_history.exports.times import Times
from yanshi_history.formats import detection
from yanshi_runtime.text.incoming import clean

_ROWS_AT_ONCE = 200
_MAX_VOICES = 100_000
_SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA cache_size = -16000;
CREATE TABLE lines (voice INT, at INT, kind TEXT, text TEXT, id TEXT, quotes TEXT, sticker TEXT);
CREATE TABLE voices (voice INTEGER PRIMARY KEY, chat INT);
"""
_IN_ORDER = "SELECT lines.* FROM lines JOIN voices USING (voice) ORDER BY chat, at, lines.rowid"

Row = tuple[int, int, str, str, str, str, str]
"""A place in `Spool.parts`, Unix seconds, kind, text, id, the id it quotes, and its sticker."""


class Part(NamedTuple):
    """One sender in one chat of one file."""

    file: int
    chat: Chat
    speaker: Speaker


@dataclass
class Loaded:
    export: Export
    voices: Counter[Sender] = field(default_factory=Counter)
    firsts: dict[str, str] = field(default_factory=dict)
    numbers: dict[tuple[str, str, str, bool], int] = field(default_factory=dict)


class Spool:
    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        self._database.executescript(_SCHEMA)
        self._files = self._next_voice = 0
        self.parts: dict[int, Part] = {}

    def close(self) -> None:
        self._database.close()

    def load(self, source: Source, times: Times, progress: Callable[[float], None]) -> Loaded:
        """Its lines count only once `place` has said whose they are."""
        loaded = Loaded(Export())
        rows = self._rows(detection.read(source, loaded.export, times), loaded)
        try:
            while chunk := list(islice(rows, _ROWS_AT_ONCE)):
                self._database.executemany("INSERT INTO lines VALUES (?,?,?,?,?,?,?)", chunk)
                progress(source.done())
        except sqlite3.OperationalError as error:
            raise Unreadable(phrase("history.exports.not_spooled", cause=error)) from None
        causes = "".join(f" At {row}." for row in loaded.export.first_bad_rows[:3])
        if not loaded.voices:
            raise Unreadable(phrase("history.exports.no_messages", causes=causes))
        if loaded.export.without_sender and not any(v.person and not v.mine for v in loaded.voices):
            raise Unreadable(phrase("history.exports.only_you", causes=causes))
        return loaded

    def place(self, loaded: Loaded, hints: ImportHints) -> list[Chat]:
        """Returns the file's chats. It may be called again, with better answers."""
        found = identify(loaded.export, loaded.voices, loaded.firsts, hints)
        self._files += 1
        for voice, speaker in found.speakers.items():
            self.parts[loaded.numbers[voice]] = Part(self._files, found.chats[voice.chat], speaker)
        return list(found.chats.values())

    def span(self) -> tuple[int, int]:
        first, last = self._database.execute("SELECT min(at), max(at) FROM lines").fetchone()
        return first, last

    def texts(self, since: int, until: int) -> Iterator[tuple[int, str]]:
        between = "SELECT at, text FROM lines WHERE at BETWEEN ? AND ?"
        return self._database.execute(between, (since, until))

    def rows(self) -> Iterator[Row]:
        """By chat, then time, then their order in the files."""
        ranks: dict[str, int] = {}
        self._database.executemany(
            "REPLACE INTO voices VALUES (?, ?)",
            [(n, ranks.setdefault(part.chat.id, len(ranks))) for n, part in self.parts.items()],
        )
        return self._database.execute(_IN_ORDER)

    def identified(self) -> Iterator[Row]:
        """`rows`, where a line with no id gets one that the same line would get again."""
        minute, seen = 0, dict[tuple[int, str, str], int]()
        for row in self.rows():
            voice, at, kind, text, id, quotes, sticker = row
            if id:
                yield row
                continue
            if at // 60 != minute:
                minute, seen = at // 60, {}
            file, chat, speaker = self.parts[voice]
            said = f"{'' if speaker.mine else speaker.id}\0{kind}\0{text}".encode()
            stem = f"{MADE_UP_ID}{at:x}-{blake2b(said, digest_size=6).hexdigest()}"
            count = seen[file, chat.id, stem] = seen.get((file, chat.id, stem), 0) + 1
            yield voice, at, kind, text, f"{stem}-{count}", quotes, sticker

    def _rows(self, records: Iterable[Record], loaded: Loaded) -> Iterator[Row]:
        numbers, counts = loaded.numbers, dict[int, int]()
        for chat, sender, name, mine, at, kind, text, id, quotes, sticker in records:
            if len(text) > MAX_IMPORT_TEXT_CHARS:
                text = text[:MAX_IMPORT_TEXT_CHARS]
                loaded.export.shortened += 1
            voice = (chat, "", "", False) if kind in NOTICES else (chat, sender, name, mine)
            if (number := numbers.get(voice)) is None:
                if len(numbers) == _MAX_VOICES:
                    raise Unreadable(phrase("history.exports.too_many_senders", limit=_MAX_VOICES))
                number = numbers[voice] = self._next_voice = self._next_voice + 1
                loaded.firsts.setdefault(chat, f"{at // 60} {text}")
                counts[number] = 0
            counts[number] += 1
            yield (
                number,
                at,
                str(kind),
                text if text.isprintable() else clean(text),
                id,
                quotes,
                sticker,
            )
        loaded.voices.update({Sender(*voice): counts[number] for voice, number in numbers.items()})
