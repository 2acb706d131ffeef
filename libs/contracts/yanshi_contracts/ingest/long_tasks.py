"""Long work on exports and on the archive. It is one request, answered by a JSON line per step."""

from typing import Annotated, Generic, Literal, TypeVar

from pydantic import Field

from yanshi_contracts.common.base import Body, Contract, Id
from yanshi_contracts.common.words import Language, Phrase

MAX_UPLOAD_BYTES = 4 * 2**30
MAX_UPLOAD_FILES = 5000

Stage = Literal["reading", "archiving", "gathering", "answering"]
Cause = Literal["who", "format", "cut_off", "encoding", "date_order", "other"]
DateOrder = Literal["dmy", "mdy", "ymd"]
_Day = Annotated[str, Field(max_length=10)]
ResultT = TypeVar("ResultT")


class Step(Contract, Generic[ResultT]):
    """The last line has a `result` or an `error`. An empty one only says that work goes on."""

    stage: Stage | None = None
    file: str = ""
    done: float | None = None
    """The share of this stage that is done. While `gathering`, the count of lines."""
    result: ResultT | None = None
    error: str | None = None
    error_phrase: Phrase | None = None
    """`error`, to be said in either language."""


class ReadingAsk(Body):
    me: list[Id] = Field(default=[], max_length=50)
    """The owner's name or id, for a file that does not mark their lines. `-` is nobody."""
    date_order: DateOrder | None = None


class ImportAsk(ReadingAsk):
    chat: Id | None = None
    """The live chat that the files belong to."""


class ReportAsk(Body):
    chat: Id | None = None
    """One friend or group, by id or name."""
    since: _Day | None = None
    until: _Day | None = None
    """A year, a month or a day, such as 2025-06. Both ends are included."""
    mask: bool = False
    language: Language = "zh"


class FileReportAsk(ReportAsk, ReadingAsk):
    pass


class ExportedSender(Contract):
    id: str
    name: str
    lines: int


class ExportedChat(Contract):
    id: str
    name: str


class FileRefusal(Contract):
    cause: Cause
    detail: str
    senders: tuple[ExportedSender, ...] = ()
    """With the cause `who`, the busiest, of whom `me` is to name one."""
    is_harmless: bool = False
    """It was one of several files, and need not have been an export."""


class FileRead(Contract):
    file: str
    refusal: FileRefusal | None = None
    """Why nothing of it was used."""
    chats: tuple[ExportedChat, ...] = ()
    bad: int = 0
    bad_rows: tuple[str, ...] = ()
    """The first of those rows, each with its line and fault."""
    shortened: int = 0


class FileImported(FileRead):
    added: int = 0
    known: int = 0
    erased: int = 0
    warning: str = ""


class FilesImported(Contract):
    files: tuple[FileImported, ...]


class ChatReport(Contract):
    html: str | None
    """A page that needs nothing else. Null if a file was refused."""
    files: tuple[FileRead, ...] = ()
