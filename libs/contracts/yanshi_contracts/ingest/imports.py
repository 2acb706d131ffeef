"""Imports as records: each is one chat of one file, and can be moved, corrected or undone."""

from enum import StrEnum

from pydantic import AwareDatetime, Field

from yanshi_contracts.common.base import MAX_ID_CHARS, MAX_IDS, Body, Contract, Id, Page
from yanshi_contracts.ingest.history import MAX_IMPORT_LINES, RecordId, Speaker, StoredLine


class Certainty(StrEnum):
    """How well it is known that an import is in the right chat."""

    CERTAIN = "certain"
    """The file names the chat, or has the same lines as were heard there. It never moves."""
    BY_SENDER = "by_sender"
    """The file has the id of one other person, and was put in that person's chat."""
    CHOSEN = "chosen"
    """The owner chose the chat, or it is in no live chat."""


class ListedImport(Contract):
    id: str
    chat: str
    file: str
    at: AwareDatetime
    lines: int
    """Those that it added or shares with another import. Live messages are not among them."""
    first_at: AwareDatetime | None
    last_at: AwareDatetime | None
    finished: bool
    certainty: Certainty
    marks_own: bool
    """The file itself said which lines are the owner's."""
    has_ids: bool
    """The file knew its senders by id."""
    is_loose: bool
    """It stands for all that came into its chat with no record of a file, and may mix talks."""


class HistoryHeld(Page[ListedImport]):
    has_history: bool
    """Something was imported, or thousands of messages have been heard."""


class Correction(Body):
    """Who really said the lines that are stored under a sender and a name."""

    sender: str = Field(max_length=MAX_ID_CHARS)
    name: str = Field(max_length=MAX_ID_CHARS)
    speaker: Speaker


class EarlierImport(Body):
    id: RecordId
    people: list[Correction] = Field(default=[], max_length=MAX_IMPORT_LINES)


class ImportStart(Body):
    chat: Id
    file: str = Field(max_length=MAX_ID_CHARS)
    fingerprint: Id
    """A digest of the lines. Starting the same lines again in a chat goes on with their import."""
    certainty: Certainty
    marks_own: bool
    has_ids: bool
    earlier: list[EarlierImport] = Field(default=[], max_length=MAX_IDS)
    """Imports of the same talk, which are first moved to `chat` and corrected."""
    links: dict[Id, Id] = Field(default={}, max_length=MAX_IMPORT_LINES)
    """The member behind each name."""


class ImportStarted(Contract):
    id: str
    moved: int
    corrected: int


class ImportMove(Body):
    chat: Id


class ImportMoved(Contract):
    moved: int


class Sample(Contract):
    """Stretches of a chat's text lines, by which a file of the same talk is recognised."""

    chat: str
    held_by: ListedImport | None
    """Null for live messages."""
    stretches: list[list[StoredLine]]


class Samples(Page[Sample]):
    same_file: list[ListedImport]
    """The imports that have the fingerprint."""
    erased_chat: str | None
    """The chat of an erased person, into which the same lines were once imported."""
    own_name: str | None
    """What the account calls itself."""


class LastErasure(Contract):
    at: AwareDatetime | None
    """When a person was last erased, or asked to be forgotten."""
