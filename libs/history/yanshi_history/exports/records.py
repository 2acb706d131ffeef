"""What every reader makes of its format."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, ParamSpec, Protocol

from yanshi_contracts.common.words import Phrase, phrase
from yanshi_contracts.ingest.history import NOTICES
from yanshi_contracts.ingest.long_tasks import Cause, ExportedSender
from yanshi_runtime.errors import SetupError

MAX_LISTED_ROWS = 20

P = ParamSpec("P")


class Unreadable(SetupError):
    """Nothing of this file is used. The message gives the cause, the place and the cure."""

    def __init__(
        self, message: Phrase, cause: Cause = "other", senders: tuple[ExportedSender, ...] = ()
    ) -> None:
        super().__init__(message)
        self.cause = cause
        self.senders = senders


class UnknownFormat(Unreadable):
    def __init__(self, sign: Phrase | None = None) -> None:
        sign = sign or phrase("history.exports.unknown_start")
        super().__init__(
            phrase("history.exports.unknown_format", sign=sign),
            "format",
        )


class CutOff(Unreadable):
    def __init__(self, line: int) -> None:
        super().__init__(
            phrase("history.exports.cut_off_in_record", line=line),
            "cut_off",
        )


class BadRow(Exception):
    """One record cannot be read. The message says why."""


class AmbiguousDate(Exception):
    def at_line(self, line: int) -> Unreadable:
        return Unreadable(
            phrase("history.exports.ambiguous_date", date=self.args[0], line=line),
            "date_order",
        )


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
    first_bad_rows: list[str] = field(default_factory=list)
    without_sender: int = 0
    """How many of the bad rows are bad for that reason."""

    def row(
        self, place: Place, read: Callable[P, Record | None], *args: P.args, **kwargs: P.kwargs
    ) -> tuple[Record, ...]:
        """Returns the record that `read` makes, or none if it is bad, which is then noted."""
        try:
            record = read(*args, **kwargs)
        except BadRow as why:
            self.skip(place.line, why)
            return ()
        except AmbiguousDate as doubt:
            raise doubt.at_line(place.line) from None
        if record is None:
            return ()
        if record.sender or record.name or record.mine or record.kind in NOTICES:
            return (record,)
        # Nobody could erase such a line.
        self.without_sender += 1
        self.skip(place.line, "it has no sender")
        return ()

    def skip(self, line: int, why: object) -> None:
        self.bad_rows += 1
        if len(self.first_bad_rows) < MAX_LISTED_ROWS:
            self.first_bad_rows.append(f"line {line}: {why}")
