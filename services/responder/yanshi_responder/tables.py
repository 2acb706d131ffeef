"""The responder's tables."""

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


class Base(Columns, registry=registry()):
    pass


class TurnRow(Base, Leased, table=True):
    """A granted turn. It is a job until its reply is written."""

    __tablename__ = "turns"
    __table_args__ = (
        partial_index("turns_with_text", "opened_at", where="people IS NOT NULL"),
        due_index("turns"),
    )

    id: str = Field(primary_key=True)
    """The run's."""
    account: str
    chat: str
    opened_at: datetime
    granted: str | None
    """The event, as JSON, until the turn is finished. The judge keeps the snapshot."""
    people: list[str] | None = json_field()
    """Whose words this row and its calls hold."""
    draft: list[str] | None = json_field()
    gate: list[str] | None = json_field()
    attempts: list[dict[str, Any]] | None = json_field()
    """Each draft, with what the gate and the check made of it."""


class CallsRow(Base, table=True):
    """The model calls of one worker on one turn."""

    __tablename__ = "calls"

    run: str = Field(primary_key=True)
    fence: int = Field(primary_key=True)
    calls: list[dict[str, Any]] = json_field()


class ActionRow(Base, Leased, table=True):
    """A tool's write. A risky one is a job until its chat has been told how it ended."""

    __tablename__ = "actions"
    __table_args__ = (
        Index("actions_key", "id", unique=True),
        Index("actions_by_run", "run"),
        due_index("actions"),
    )

    seq: int | None = serial()
    item: int | None = Field(sa_type=BIG_INT)
    """The inbox's number for it. A call of 0.1.0, or one that never waited, goes by `seq`."""
    id: str
    """Made from the run, the tool and the arguments."""
    run: str
    account: str
    chat: str
    tool: str
    opened_by: str | None
    arguments: dict[str, Any] | None = json_field()
    state: str
    result: str | None
    receipt: str | None
    granted: str | None
    """Its turn, as JSON, for as long as it is a job."""
    people: list[str] | None = json_field()
    at: datetime


class EntryRow(Base, table=True):
    """A note, a to-do or an event."""

    __tablename__ = "entries"
    # People refer to these by number, so none is used twice.
    __table_args__ = (Index("entries_by_chat", "chat", "account"), {"sqlite_autoincrement": True})

    seq: int | None = serial()
    account: str
    chat: str
    kind: str
    text: str
    starts_at: datetime | None
    ends_at: datetime | None
    people: list[str] = json_field()
    at: datetime


class CoachingRow(Base, table=True):
    __tablename__ = "coachings"

    chat: str = Field(primary_key=True)
    account: str = Field(primary_key=True)
    state: dict[str, Any] = json_field()
    people: list[str] = json_field()
    messages: list[str] | None = json_field()
    """Those that the answers and the plan were made from."""


class ReviewRow(Base, table=True):
    __tablename__ = "reviews"
    __table_args__ = (Index("reviews_key", "chat", "account", "day", unique=True),)

    seq: int | None = serial()
    account: str
    chat: str
    day: date
    mood: int | None
    today_done: str
    next_todo: str
    needs_human: bool
    people: list[str] = json_field()
    messages: list[str] | None = json_field()


class DiaryRow(Base, table=True):
    """A night's diary. A blanked row stays, so that its night is not written again."""

    __tablename__ = "diaries"
    __table_args__ = (Index("diaries_key", "account", "day", unique=True),)

    seq: int | None = serial()
    account: str
    day: date
    items: list[dict[str, Any]] | None = json_field()
    people: list[str] | None = json_field()


class RepeatedRow(Base, table=True):
    """A phrase of someone's that the twin has said, and so may say again from its own line."""

    __tablename__ = "repeated"

    phrase: str = Field(primary_key=True)
    """Its digest."""
    account: str = Field(primary_key=True)
    person: str = Field(primary_key=True)


repeated = table_of(RepeatedRow)
coachings = table_of(CoachingRow)
diaries = table_of(DiaryRow)
reviews = table_of(ReviewRow)
actions = table_of(ActionRow)
entries = table_of(EntryRow)
turns = table_of(TurnRow)
calls = table_of(CallsRow)
