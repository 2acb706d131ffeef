"""What every reader makes of its format."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, ParamSpec, Protocol

from yanshi_contracts.common.base import MAX_ID_CHARS
from yanshi_contracts.common.words import Phrase, phrase
from yanshi_contracts.ingest.history import NOTICES
from yanshi_contracts.ingest.long_tasks import Cause, ExportedSender
from yanshi_runtime.errors import SetupError, WordedError
from yanshi_runtime.text.incoming import clean

MAX_LISTED_ROWS = 20

P = ParamSpec("P")


class Unreadable(SetupError):
    """Nothing of this file is used. The message gives the cause, the place and the cure."""

    cause: Cause = "other"


class NotText(Unreadable):
    cause = "encoding"


class CutOff(Unreadable):
    cause = "cut_off"


class WrongChat(Unreadable):
    cause = "chat"


class AmbiguousDates(Unreadable):
    cause = "date_order"


class UnknownOwner(Unreadable):
    cause = "who"
    senders: tuple[ExportedSender, ...] = ()


class UnknownFormat(Unreadable):
    cause = "format"

    def __init__(self, why: str, /, **arguments: object) -> None:
        super().__init__("history.exports.unknown_format", why=phrase(why, **arguments))


def cut_off(line: int) -> CutOff:
    return CutOff("history.exports.cut_in_a_record", line=line)


class BadRow(WordedError):
    """One record cannot be read. The message says why."""


class AmbiguousDate(Exception):
    def at_line(self, line: int) -> Unreadable:
        return AmbiguousDates("history.exports.ambiguous_date", date=self.args[0], line=line)


class Place(Protocol):
    @property
    def line(self) -> int:
        """Asked only of a bad record, since in JSON it must be counted."""


class LineNumber(NamedTuple):
    line: int


class Record(NamedTuple):
    chat: str
    """Tells one file's chats apart. It is a key of `Export.chats`."""
    sender: str
    """Empty where the format has only names."""
    name: str
    mine: bool
    at: int
    """Unix seconds."""
    kind: str
    text: str
    id: str = ""
    quotes: str = ""
    sticker: str = ""


class Chat(NamedTuple):
    """What a file says of a chat, which may be nothing."""

    id: str = ""
    name: str = ""
    is_group: bool | None = None


@dataclass
class Export:
    """What a reader learns beside the records. It is complete once they have all been read."""

    chats: dict[str, Chat] = field(default_factory=dict)
    marks_own: bool = True
    owner: str = ""
    """The owner's id, where a header gives it."""
    shortened: int = 0
    bad_rows: int = 0
    first_bad_rows: list[Phrase] = field(default_factory=list)
    without_sender: int = 0
    """How many of the bad rows are bad for that reason."""

    def row(
        self, place: Place, read: Callable[P, Record | None], *args: P.args, **kwargs: P.kwargs
    ) -> tuple[Record, ...]:
        """Returns the record that `read` makes, or none if it is bad, which is then noted."""
        try:
            record = read(*args, **kwargs)
        except BadRow as why:
            self.skip(place.line, why.phrase)
            return ()
        except AmbiguousDate as doubt:
            raise doubt.at_line(place.line) from None
        if record is None:
            return ()
        if record.sender or record.name or record.mine or record.kind in NOTICES:
            return (record,)
        # Nobody could erase such a line.
        self.without_sender += 1
        self.skip(place.line, phrase("history.exports.no_sender"))
        return ()

    def skip(self, line: int, why: Phrase) -> None:
        self.bad_rows += 1
        if len(self.first_bad_rows) < MAX_LISTED_ROWS:
            self.first_bad_rows.append(phrase("history.exports.at_line", line=line, why=why))


def storable(text: str) -> str:
    """Returns a name or an id from a file, in a length and in characters that the archive takes."""
    return clean(text[:MAX_ID_CHARS])
