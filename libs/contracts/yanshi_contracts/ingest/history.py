"""History in bulk: into the archive and out of it. Lines are arrays, for they come in millions."""

import re
from hashlib import blake2b
from typing import Annotated, ClassVar, Self

from pydantic import AwareDatetime, Field, model_validator

from yanshi_contracts.common.base import MAX_ID_CHARS, MAX_IDS, Body, Contract, Event, Id, Service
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
RecordId = Annotated[str, Field(pattern=r"^[0-9]{1,18}$")]
_Text = Annotated[str, Field(max_length=MAX_IMPORT_TEXT_CHARS)]

ImportedLine = tuple[Id, Annotated[int, Field(ge=0)], Second, Kind, _Text, _Short, _Short]
"""Its id, its place in `speakers`, Unix seconds, kind, text, the id it quotes, its sticker."""
StoredLine = tuple[str, int, str, str, str, str, str, str | None, str]
"""Chat, Unix seconds, sender, name, origin, kind, the start of the text, sticker and id."""


def digest(*parts: str) -> str:
    """Returns a short stand-in for names or words, since an id outlives an erasure."""
    return blake2b("\n".join(parts).encode(errors="replace"), digest_size=6).hexdigest()


def name_id(group: str, name: str) -> str:
    """Returns the id of someone whom a group's exports know by name alone."""
    return ONLY_A_NAME + digest(group, name)


def content_of(kind: str, text: str) -> str:
    """Returns what two exports of a line share: its text, or else just its kind."""
    if kind == Kind.TEXT:
        return "".join(text[:MAX_SHOWN_TEXT_CHARS].split())
    return "\0notice" if kind in NOTICES else f"\0{kind}"


def looks_like_an_id(text: str) -> bool:
    """Whether text that the archive does not know could be an endpoint's id, and not a name."""
    return re.fullmatch(r"-?\w[\w@.:+=-]*", text, re.ASCII) is not None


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
    import_id: RecordId | None = None
    """The import that was started for these lines. With none, they join the chat's loose lines."""
    earlier: list[RecordId] = Field(default=[], max_length=MAX_IDS)
    """Imports of the same talk. A line that one of them has is not new."""
    is_last: bool = True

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
    moved: int = 0
    """Those of `known` that were among another chat's loose lines."""


class ExportedName(Contract):
    """Someone in an export whom no id is known for yet."""

    id: str
    name: str
    lines: int
    suggested: str | None
    """The one member of the chat who goes by that name."""


class NameLink(Body):
    person: Id


class ListedLink(Contract):
    id: str
    """The id that the name had."""
    name: str
    person: str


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
