"""The judge's tables."""

from datetime import datetime
from typing import Any

from sqlalchemy import Index
from sqlalchemy.orm import registry
from sqlmodel import Field, SQLModel

from yanshi_runtime.database.tables import (
    Leased,
    due_index,
    json_field,
    partial_index,
    serial,
    table_of,
)


class Base(SQLModel, registry=registry()):
    pass


class PersonaRow(Base, table=True):
    __tablename__ = "personas"
    __table_args__ = (Index("personas_key", "name", unique=True),)

    seq: int | None = serial()
    name: str
    version: int
    prompt: str


class ChatRow(Base, table=True):
    __tablename__ = "chats"

    chat: str = Field(primary_key=True)
    account: str = Field(primary_key=True)
    own: str
    """The settings that were given for this very chat, as JSON."""
    version: int


class LineRow(Base, table=True):
    """The judge's copy of a live message. Retention blanks it, and keeps its key."""

    __tablename__ = "lines"
    __table_args__ = (
        Index("lines_key", "chat", "id", "account", unique=True),
        Index("lines_by_chat", "chat", "account", "seq"),
        partial_index("lines_with_text", "archived_at", where="text IS NOT NULL"),
    )

    seq: int | None = serial()
    account: str
    chat: str
    id: str
    in_group: bool | None
    """Null on the twin's own lines."""
    sender: str
    sender_name: str
    origin: str
    text: str | None
    """Null once it is blanked."""
    sources: list[str] | None = json_field()
    at: datetime
    archived_at: datetime
    addressed: bool
    needs_cover: bool
    """It came from someone else while its chat was switched on, so one run must list it."""


class WaitingRow(Base, table=True):
    """A line in its chat's open window."""

    __tablename__ = "waiting"
    __table_args__ = (Index("waiting_key", "chat", "account", "id", unique=True),)

    seq: int | None = serial()
    account: str
    chat: str
    id: str
    at: datetime
    archived_at: datetime
    waiting_since: datetime
    addressed: bool
    trace: str


class RunRow(Base, Leased, table=True):
    """A closed window and what came of it. It is a job until it has a verdict."""

    __tablename__ = "runs"
    __table_args__ = (
        Index("runs_key", "id", unique=True),
        Index("runs_by_chat", "chat", "account", "seq"),
        partial_index("runs_one_turn", "chat", "account", where="outcome IS NULL", unique=True),
        partial_index("runs_with_text", "opened_at", where="people IS NOT NULL"),
        due_index("runs"),
    )

    seq: int | None = serial()
    id: str
    """Made from what opened the window, so that nothing opens one twice."""
    account: str
    chat: str
    messages: list[str] = json_field()
    """Empty where it was not messages that opened the window."""
    trace: str
    opened_at: datetime
    expires_at: datetime
    verdict: str | None
    reason: str
    guard: str | None
    outcome: str | None
    has_snapshot: bool
    """Stays true after erasure or retention has blanked it."""
    people: list[str] | None = json_field()
    """Whose words the columns below hold."""
    snapshot: dict[str, Any] | None = json_field()
    model_calls: list[dict[str, Any]] | None = json_field()


personas = table_of(PersonaRow)
chats = table_of(ChatRow)
lines = table_of(LineRow)
waiting = table_of(WaitingRow)
runs = table_of(RunRow)
