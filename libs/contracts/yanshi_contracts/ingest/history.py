"""History in bulk: into the archive and out of it. Lines are arrays, for they come in millions."""

from typing import Annotated, ClassVar, Self

from pydantic import AwareDatetime, Field, model_validator

from yanshi_contracts.common.base import MAX_ID_CHARS, Body, Contract, Event, Id, Service
from yanshi_contracts.common.faults import Invalid
from yanshi_contracts.ingest.messages import Kind

MAX_IMPORT_LINES = 10_000
MAX_IMPORT_TEXT_CHARS = 200_000
MAX_SHOWN_TEXT_CHARS = 500
LATEST_SECOND = 4_102_444_800

MADE_UP_ID = "t:"
"""Starts the id of a message that came with none: `t:TIME-DIGEST-OCCURRENCE`."""
ONLY_A_NAME = "name:"
"""Starts the id of a person whom an export knows by name alone."""
UNKNOWN_CHAT = "import:"
"""Starts the id of a chat whose export does not say which it is."""
NO_LIVE_CHAT = (UNKNOWN_CHAT, ONLY_A_NAME)
NOTICES = frozenset({Kind.PAT, Kind.REVOKE, Kind.JOIN, Kind.LEAVE, Kind.SYSTEM})
"""The kinds that belong to nobody."""

_Short = Annotated[str, Field(max_length=MAX_ID_CHARS)]
Second = Annotated[int, Field(ge=0, le=LATEST_SECOND)]
_Text = Annotated[str, Field(max_length=MAX_IMPORT_TEXT_CHARS)]

ImportedLine = tuple[Id, Annotated[int, Field(ge=0)], Second, Kind, _Text, _Short, _Short]
"""Its id, its place in `speakers`, Unix seconds, kind, text, the id it quotes, its sticker."""
StoredLine = tuple[str, int, str, str, str, str, str, str | None, str]
"""Chat, Unix seconds, sender, name, origin, kind, the start of the text, sticker and id."""


class Speaker(Body):
    id: _Short
    """Empty for a notice, and for the owner where the export has no id for them."""
    name: _Short
    mine: bool


class ImportBatch(Body):
    """Part of one chat. End a batch with a whole minute, so that repeats are counted together."""

    chat: Id
    chat_name: _Short = ""
    speakers: list[Speaker] = Field(max_length=MAX_IMPORT_LINES)
    lines: list[ImportedLine] = Field(min_length=1, max_length=MAX_IMPORT_LINES)
    began_at: int | None = Field(default=None, ge=0, lt=2**63)
    """From the answer to this file's first batch, so that a file does not overlap itself."""

    @model_validator(mode="after")
    def _speakers_exist(self) -> Self:
        if max(line[1] for line in self.lines) >= len(self.speakers):
            raise Invalid("contracts.common.cause.unknown_speaker")
        return self


class BatchImported(Contract):
    added: int
    known: int
    """Already in the archive, by id or by content."""
    erased: int
    """Of or with a person who was erased."""
    began_at: int


class HistoryHeld(Contract):
    has_history: bool
    """Something was imported, or thousands of messages have been heard."""


class ExportedName(Contract):
    """Someone in an export whom no id is known for yet."""

    id: str
    name: str
    lines: int
    suggested: str | None
    """The one member of the chat who goes by that name."""


class NameLink(Body):
    person: Id


class NameLinked(Event):
    """The owner confirmed who is behind a name in one chat's imported history."""

    subject: ClassVar[str] = "yanshi.event.name.linked.v1"
    consumers: ClassVar[tuple[Service, ...]] = (Service.MEMORY,)

    account: str
    chat: str
    name: str
    """The id that the name had."""
    person: str
    at: AwareDatetime


class ImportUndone(Event):
    """These imported lines have left the archive. Unlike erased ones, they may come again."""

    subject: ClassVar[str] = "yanshi.event.import.undone.v1"
    consumers: ClassVar[tuple[Service, ...]] = (Service.MEMORY,)

    account: str
    chat: str
    ids: tuple[str, ...]
    at: AwareDatetime


class Undone(Contract):
    removed: int
