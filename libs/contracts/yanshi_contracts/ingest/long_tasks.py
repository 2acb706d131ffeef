"""Long work on exports and on the archive. It is one request, answered by a JSON line per step."""

from typing import Annotated, Generic, Literal, TypeVar

from pydantic import AwareDatetime, Field

from yanshi_contracts.common.base import Body, Contract, Id
from yanshi_contracts.common.words import Language, Phrase

MAX_UPLOAD_BYTES = 4 * 2**30
MAX_UPLOAD_FILES = 5000
NONE = "-"
"""As a choice of the owner, a chat or a member: none of them."""

Stage = Literal["reading", "comparing", "archiving", "gathering", "answering"]
Cause = Literal["who", "format", "cut_off", "encoding", "date_order", "chat", "other"]
Reason = Literal["id", "lines", "earlier", "name", "chosen", "none"]
"""Why a chat or a person is proposed. `lines` are shared lines, and `earlier` an earlier import."""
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
    """The live chat that the files belong to. `-` is none."""
    by_name: bool = False
    """Where nothing else tells, take the one live chat that has the file's name for it."""


class FileChoices(Body):
    """What the owner says of one file. It comes before what was said of all."""

    chat: Id | None = None
    me: list[Id] = Field(default=[], max_length=50)
    date_order: DateOrder | None = None
    links: dict[Id, Id] = Field(default={})
    """The member behind each name. `-` leaves a name unlinked."""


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


class ProposedChat(ExportedChat):
    reason: Reason


class FileRefusal(Contract):
    cause: Cause
    detail: str
    phrase: Phrase
    """The `detail`, to be said in either language."""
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
    bad_row_phrases: tuple[Phrase, ...] = ()
    shortened: int = 0


class FileImported(FileRead):
    added: int = 0
    known: int = 0
    erased: int = 0
    moved: int = 0
    """Lines of earlier imports that came over from another chat."""
    corrected: int = 0
    """Lines of earlier imports that were given to the right person."""
    imports: tuple[str, ...] = ()
    """The id of the import of each of `chats`."""
    proposals: tuple[ProposedChat, ...] = ()
    """For a file that went into no live chat, the chats that have its name."""
    warning: str = ""
    """Why those may be a better place."""


class FilesImported(Contract):
    files: tuple[FileImported, ...]


class PreviewedPerson(ExportedSender):
    mine: bool
    member: str | None = None
    """For someone whom a group's file knows by name alone, the member who is proposed."""
    reason: Reason = "none"
    can_be_linked: bool = False


class PreviewedLine(Contract):
    at: AwareDatetime
    name: str
    mine: bool
    text: str


class PreviewedChat(ProposedChat):
    """One chat of a file. `id` is the chat that it would join."""

    in_group: bool
    is_live: bool
    is_certain: bool
    """No other chat can be chosen."""
    proposals: tuple[ProposedChat, ...]
    people: tuple[PreviewedPerson, ...]
    """The busiest."""
    first_lines: tuple[PreviewedLine, ...]
    new: int
    known: int
    erased: int
    moves_from: tuple[ExportedChat, ...]
    """Other chats that hold an earlier import of this talk, which would come over."""
    corrects: bool
    """An earlier import would have some lines given to another person."""


class FilePreview(FileRead):
    marks_own: bool = True
    previews: tuple[PreviewedChat, ...] = ()


class FilesPreviewed(Contract):
    files: tuple[FilePreview, ...]


class ChatReport(Contract):
    html: str | None
    """A page that needs nothing else. Null if a file was refused."""
    files: tuple[FileRead, ...] = ()
