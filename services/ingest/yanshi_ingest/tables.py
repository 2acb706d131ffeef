"""Ingest's tables."""

from datetime import datetime

from sqlalchemy import Index
from sqlalchemy.orm import registry
from sqlmodel import Field

from yanshi_runtime.database.tables import (
    BIG_INT,
    Columns,
    json_field,
    partial_index,
    serial,
    table_of,
)


class Base(Columns, registry=registry()):
    pass


class MessageRow(Base, table=True):
    __tablename__ = "messages"
    __table_args__ = (
        Index("messages_key", "account", "chat", "id", unique=True),
        Index("messages_by_chat", "account", "chat", "seq"),
        Index("messages_in_order", "account", "chat", "at", "seq"),
        partial_index(
            "messages_revokes", "account", "chat", "revokes", where="revokes IS NOT NULL"
        ),
        partial_index(
            "messages_erased", "account", "chat", "erased_at", where="erased_at IS NOT NULL"
        ),
    )

    seq: int | None = serial()
    account: str
    chat: str
    id: str
    sender: str
    sender_name: str
    kind: str
    text: str
    at: datetime
    from_me: bool
    mentions_me: bool
    quotes: str | None
    revokes: str | None
    sticker: str | None
    media: str | None
    origin: str
    imported: bool
    sources: list[str] | None = json_field()
    erased_at: datetime | None
    """Its content is gone. Its key stays, so that it cannot be archived again."""


class UndecodedRow(Base, table=True):
    """A callback that could not be read, kept less any token."""

    __tablename__ = "undecoded"
    __table_args__ = (Index("undecoded_key", "account", "digest", unique=True),)

    seq: int | None = serial()
    account: str
    digest: str
    reason: str
    payload: str
    at: datetime


class ExpectedRow(Base, table=True):
    """A send in flight or `unknown`, whose text the account may be heard saying."""

    __tablename__ = "expected"

    send: str = Field(primary_key=True)
    account: str
    chat: str
    kind: str
    text: str
    answers: list[str] = json_field()
    until: datetime


class LoginRow(Base, table=True):
    """Who is behind an account, as its callbacks or its endpoint last said."""

    __tablename__ = "logins"

    account: str = Field(primary_key=True)
    app_id: str | None
    self_id: str | None
    self_name: str | None
    heard_at: datetime | None


class ContactRow(Base, table=True):
    __tablename__ = "contacts"
    __table_args__ = (
        Index("contacts_key", "account", "chat", "id", unique=True),
        Index("contacts_by_id", "id", "account"),
    )

    seq: int | None = serial()
    account: str
    chat: str
    """The group of which this is a member, or empty for a person or a group as such."""
    id: str
    name: str
    remark: str


class UnannouncedRow(Base, table=True):
    """Imported messages that memory has yet to hear of."""

    __tablename__ = "unannounced"

    seq: int | None = serial()
    account: str
    chat: str
    after_seq: int = Field(sa_type=BIG_INT)
    last_seq: int = Field(sa_type=BIG_INT)
    at: datetime


class LinkRow(Base, table=True):
    """Who is behind a name in a chat's exports. It outlives their erasure, to keep them out."""

    __tablename__ = "links"

    account: str = Field(primary_key=True)
    chat: str = Field(primary_key=True)
    name: str = Field(primary_key=True)
    """The id that stands for the name, which is a digest of it."""
    person: str
    label: str = Field(default="", sa_column_kwargs={"server_default": ""})
    """The name itself, until the person is erased."""


class ImportRow(Base, table=True):
    """One chat of one file. `ListedImport` explains the fields."""

    __tablename__ = "imports"
    __table_args__ = (
        Index("imports_key", "account", "chat", "fingerprint", unique=True),
        # A page that is out of date must not undo a later import with the same number.
        {"sqlite_autoincrement": True},
    )

    seq: int = serial()
    account: str
    chat: str
    fingerprint: str
    """Empty for a chat's loose lines."""
    file: str
    at: datetime
    lines: int = Field(sa_type=BIG_INT)
    first_at: datetime | None
    last_at: datetime | None
    finished: bool
    certainty: str
    marks_own: bool
    has_ids: bool
    moved_from: str
    """The chat that it was first put in, if that was another."""


class ImportedLineRow(Base, table=True):
    """An import holds this message. Where exports overlap, a message stays until none does."""

    __tablename__ = "imported_lines"
    __table_args__ = (
        Index("imported_lines_by_message", "message"),
        {"sqlite_with_rowid": False},
    )

    held_by: int = Field(primary_key=True, sa_type=BIG_INT)
    message: int = Field(primary_key=True, sa_type=BIG_INT)


class GroupRow(Base, table=True):
    """A chat that its decoder called a group, where the chat's id does not show that."""

    __tablename__ = "groups"

    account: str = Field(primary_key=True)
    chat: str = Field(primary_key=True)


class PairingRow(Base, table=True):
    """The code that a bot's owner is to send it, and who has sent it."""

    __tablename__ = "pairings"

    account: str = Field(primary_key=True)
    code: str
    until: datetime
    tries: int
    person: str | None
    name: str | None
    chat: str | None


class SizeChangeRow(Base, table=True):
    """Rows that `messages` gained or lost. Replicas would queue for one shared row."""

    __tablename__ = "size_changes"

    seq: int | None = serial()
    rows: int


class GapRow(Base, table=True):
    __tablename__ = "gaps"

    start: datetime = Field(primary_key=True)
    end: datetime


messages = table_of(MessageRow)
undecoded = table_of(UndecodedRow)
expected = table_of(ExpectedRow)
logins = table_of(LoginRow)
contacts = table_of(ContactRow)
unannounced = table_of(UnannouncedRow)
links = table_of(LinkRow)
imports = table_of(ImportRow)
imported_lines = table_of(ImportedLineRow)
groups = table_of(GroupRow)
pairings = table_of(PairingRow)
size_changes = table_of(SizeChangeRow)
gaps = table_of(GapRow)
