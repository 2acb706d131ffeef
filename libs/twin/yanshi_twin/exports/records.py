"""What every reader makes of its format."""

from dataclasses import dataclass, field
from typing import NamedTuple

from yanshi_contracts.work import Cause, ExportedSender
from yanshi_runtime.errors import SetupError

MAX_LISTED_ROWS = 20


class Unreadable(SetupError):
    """Nothing of this file is used. The message gives the cause, the place and the cure."""

    def __init__(
        self, message: str, cause: Cause = "other", senders: tuple[ExportedSender, ...] = ()
    ) -> None:
        super().__init__(message)
        self.cause = cause
        self.senders = senders


class UnknownFormat(Unreadable):
    def __init__(self, cause: str = "its start is like none of the formats") -> None:
        super().__init__(
            f"It is not a chat export that Yanshi reads: {cause}. Export it as WeChat's own text "
            "or ZIP, as JSON from WeFlow, echotrace, ChatLab or chatlog, or as CSV from PyWxDump, "
            "WeFlow or WeChatMsg.",
            "format",
        )


class CutOff(Unreadable):
    def __init__(self, line: int) -> None:
        super().__init__(
            f"It is cut off in the record at line {line}. Copy or export the whole file again.",
            "cut_off",
        )


class BadRow(Exception):
    """One record cannot be read. The message says why."""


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

    def skip(self, line: int, why: object) -> None:
        self.bad_rows += 1
        if len(self.first_bad_rows) < MAX_LISTED_ROWS:
            self.first_bad_rows.append(f"line {line}: {why}")
