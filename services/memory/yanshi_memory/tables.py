"""Memory's tables."""

from datetime import date, datetime
from typing import Any

from sqlalchemy import Index
from sqlalchemy.orm import registry
from sqlmodel import Field

from yanshi_runtime.database.tables import (
    BIG_INT,
    Columns,
    Leased,
    due_index,
    json_field,
    partial_index,
    serial,
    table_of,
)

# An item's state in an index is one of these, or the generation of the index that holds it.
TO_PURGE = -1
WAITING = 0
PURGED = 2**31 - 2
LEFT_OUT = 2**31 - 1


class Base(Columns, registry=registry()):
    pass


class ItemRow(Base, table=True):
    """Anything that can be recalled. Its text never changes, except to be blanked."""

    __tablename__ = "items"
    __table_args__ = (
        Index("items_key", "room", "key", unique=True),
        partial_index("items_by_time", "room", "at_ms", "id", where="type = 'message'"),
        partial_index("items_live", "room", "id", where="live"),
        partial_index("items_of_owner", "room", "at_ms", where="origin = 'owner'"),
        Index("items_indexed", "indexed_as", "id"),
        partial_index("items_embedded", "embedded_as", "id", where="embedded_as IS NOT NULL"),
    )

    id: int | None = serial()
    room: int = Field(sa_type=BIG_INT)
    """The chat's key: its account and id as one number, which keeps the indexes small."""
    key: str | None
    """Its id for users. A blanked message keeps it, and so cannot come back."""
    type: str
    account: str
    chat: str
    in_group: bool
    sender: str
    sender_name: str
    from_me: bool
    origin: str
    text: str
    at_ms: int = Field(sa_type=BIG_INT)
    heard_ms: int = Field(sa_type=BIG_INT)
    live: bool
    """It is learnt from. Imports, official accounts and the owner's chat are not."""
    sources: list[str] | None = json_field()
    indexed_as: int
    embedded_as: int | None
    """Null while no embedder may see it."""


class NameRow(Base, table=True):
    """A name that someone has had in a chat."""

    __tablename__ = "names"

    room: int = Field(primary_key=True, sa_type=BIG_INT)
    person: str = Field(primary_key=True)
    name: str = Field(primary_key=True)


class ChatRow(Base, Leased, table=True):
    """A chat's settings, and the job of learning from it."""

    __tablename__ = "chats"
    __table_args__ = (Index("chats_key", "account", "chat", unique=True), due_index("chats"))

    id: int = Field(primary_key=True, sa_type=BIG_INT)
    """The chat's key: see `chat_key_of`."""
    account: str
    chat: str
    version: int = 0
    mode: str | None = None
    persona: str | None = None
    blocked: list[str] | None = json_field()
    circle: str | None = None
    learnt_to: int = Field(default=0, sa_type=BIG_INT)
    """The last item that was learnt from."""
    failures: int = 0
    skipped: int = 0
    error: str = ""
    error_phrase: dict[str, Any] | None = json_field()


class HistoryJobRow(Base, Leased, table=True):
    """The job of learning from a chat's imported history."""

    __tablename__ = "studies"
    __table_args__ = (due_index("studies"),)

    id: int = Field(primary_key=True, sa_type=BIG_INT)
    """The chat's key: see `chat_key_of`."""
    account: str
    chat: str
    learnt_to: int = Field(default=0, sa_type=BIG_INT)
    tokens_left: int = 0
    tokens_spent: int = Field(default=0, sa_type=BIG_INT)
    failures: int = 0
    skipped: int = 0
    error: str = ""
    error_phrase: dict[str, Any] | None = json_field()


class MemoryRow(Base, table=True):
    __tablename__ = "memories"
    __table_args__ = (
        Index("memories_key", "id", unique=True),
        Index("memories_by_room", "room", "state", "person"),
        Index("memories_by_state", "account", "state", "seq"),
        Index("memories_by_person", "account", "person", "state", "seq"),
        partial_index("memories_due", "account", "state", "due_at", where="due_at IS NOT NULL"),
        partial_index("memories_replacing", "supersedes", where="supersedes IS NOT NULL"),
    )

    seq: int | None = serial()
    id: str
    room: int = Field(sa_type=BIG_INT)
    account: str
    chat: str
    in_group: bool
    subject: str
    person: str | None
    kind: str
    text: str
    said_by: str
    """The one person whose words show it, or empty where they are several people's."""
    heard_from: str | None
    """For hearsay, the names of those who said it."""
    people: list[str] = json_field()
    """Erasing any of them deletes it."""
    heard_ms: int = Field(sa_type=BIG_INT)
    public: bool
    state: str
    reason: str
    cause: dict[str, Any] | None = json_field()
    """The reason as a phrase of the catalogue."""
    corrected_at: datetime | None = None
    """When the owner worded it."""
    supersedes: str | None
    due_at: datetime | None
    at: datetime
    item: int | None = Field(sa_type=BIG_INT)
    """Its copy in `items`, for as long as it is recalled."""


class EvidenceRow(Base, table=True):
    __tablename__ = "evidence"
    __table_args__ = (Index("evidence_by_item", "item"),)

    memory: str = Field(primary_key=True)
    item: int = Field(primary_key=True, sa_type=BIG_INT)


class NoteRow(Base, table=True):
    __tablename__ = "notes"
    __table_args__ = (Index("notes_key", "account", "name", unique=True),)

    seq: int | None = serial()
    account: str
    name: str
    text: str
    chats: list[str] = json_field()
    passages: int
    at: datetime


class RelationshipRow(Base, table=True):
    __tablename__ = "relationships"
    __table_args__ = (Index("relationships_key", "account", "persona", "person", unique=True),)

    seq: int | None = serial()
    account: str
    persona: str
    person: str
    closeness: int
    pinned: bool = False
    day: date | None = None
    moved: int = 0
    """How far the closeness has moved on that day."""


class MannerRow(Base, table=True):
    """The part of a relationship that stays in one chat."""

    __tablename__ = "manners"

    relationship: int = Field(primary_key=True, sa_type=BIG_INT)
    chat: str = Field(primary_key=True)
    calls_them: str = ""
    calls_twin: str = ""
    mood: str = ""
    at: datetime
    pinned: bool = False
    memory: str | None = None


class EmbeddingSpentRow(Base, table=True):
    """The tokens that the embedding model took on a day of UTC, for all accounts."""

    __tablename__ = "embedding_spent"

    day: date = Field(primary_key=True)
    tokens: int = Field(sa_type=BIG_INT)


class SpentRow(Base, table=True):
    """The tokens that learning took on an account's latest day."""

    __tablename__ = "spent"

    account: str = Field(primary_key=True)
    day: date
    tokens: int = Field(sa_type=BIG_INT)


class IndexRow(Base, table=True):
    __tablename__ = "indexes"

    name: str = Field(primary_key=True)
    generation: int
    """Raising it makes every item wait to be indexed again."""
    model: str
    """The embedder's name, or the version of the terms."""
    size: int
    holder: str | None = None
    """The replica that may change the index, until its lease ends."""
    lease_until_ms: int | None = Field(default=None, sa_type=BIG_INT)


items = table_of(ItemRow)
names = table_of(NameRow)
chats = table_of(ChatRow)
history_jobs = table_of(HistoryJobRow)
memories = table_of(MemoryRow)
evidence = table_of(EvidenceRow)
notes = table_of(NoteRow)
relationships = table_of(RelationshipRow)
manners = table_of(MannerRow)
spent = table_of(SpentRow)
embedding_spent = table_of(EmbeddingSpentRow)
indexes = table_of(IndexRow)
