"""One chat of one export, whose lines lie in the spool."""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from hashlib import blake2b
from typing import NamedTuple

from yanshi_contracts.ingest.history import MAX_SHOWN_TEXT_CHARS, content_of
from yanshi_contracts.ingest.messages import Kind
from yanshi_history.exports.records import Export

Row = tuple[int, int, str, str, str, str, str]
"""A place in `Talk.senders`, Unix seconds, kind, text, id, the id it quotes, and its sticker."""

_TEXTS = f"""
SELECT at / 60, substr(text, 1, {MAX_SHOWN_TEXT_CHARS}), sender FROM lines
WHERE talk = ? AND at >= ? AND at < ? AND kind = 'text' ORDER BY at {{}} LIMIT ?
"""
_ROWS = """
SELECT sender, at, kind, text, id, quotes, sticker FROM lines WHERE talk = ? ORDER BY at, rowid
"""


class Sender(NamedTuple):
    """A sender as a file or the archive has them. A notice's has no id and no name."""

    id: str
    name: str
    mine: bool

    @property
    def person(self) -> str:
        return self.id or self.name


class Text(NamedTuple):
    """What any export of a typed line has in common, and who this one says typed it."""

    minute: int
    content: str
    sender: Sender


class Talk:
    def __init__(
        self, spool: sqlite3.Connection, number: int, export: Export, key: str, first_line: str
    ) -> None:
        self._spool = spool
        self.number = number
        self.export = export
        self.key = key
        """Its key in `export.chats`."""
        self.first_line = first_line
        self.senders: list[Sender] = []
        self.counts = Counter[int]()
        """The lines of each place in `senders`."""
        self.hash = blake2b(digest_size=16)
        """Of all its lines."""

    @property
    def has_ids(self) -> bool:
        return all(each.id or each.mine or not each.name for each in self.senders)

    def period(self) -> range:
        """Returns the seconds of the whole minutes from its first line to its last."""
        first, last = (
            self._spool.execute(
                f"SELECT {end}(at) FROM lines WHERE talk = ?", (self.number,)
            ).fetchone()[0]
            for end in ("min", "max")
        )
        return range(first // 60 * 60, last // 60 * 60 + 60)

    def rows(self) -> Iterator[Row]:
        """Returns its lines by time, and then in the file's order."""
        return self._spool.execute(_ROWS, (self.number,))

    def texts(self, period: range, limit: int = -1, *, backward: bool = False) -> Iterator[Text]:
        query = _TEXTS.format("DESC" if backward else "")
        for minute, text, place in self._spool.execute(
            query, (self.number, period.start, period.stop, limit)
        ):
            yield Text(minute, content_of(Kind.TEXT, text), self.senders[place])
