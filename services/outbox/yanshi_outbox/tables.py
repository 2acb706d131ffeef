"""The outbox's tables."""

from datetime import datetime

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


class SendRow(Base, Leased, table=True):
    """One bubble. It is a job from when the bubble before it was sent, until it is settled."""

    __tablename__ = "sends"
    __table_args__ = (
        Index("sends_key", "id", unique=True),
        Index("sends_by_chat", "chat", "account", "seq"),
        partial_index("sends_unsettled", "expires_at", where="settled_at IS NULL"),
        due_index("sends"),
    )

    seq: int | None = serial()
    id: str
    """Made from the run and the position, so that a turn's reply is stored once."""
    run: str
    position: int
    is_last: bool
    account: str
    chat: str
    text: str
    answers: list[str] = json_field()
    trace: str
    opened_at: datetime
    expires_at: datetime
    state: str
    reason: str
    message: str | None
    started_at: datetime | None
    settled_at: datetime | None


class EvidenceRow(Base, table=True):
    """What was learnt of a send after its worker or its time had gone."""

    __tablename__ = "evidence"

    send: str = Field(primary_key=True)
    note: str = Field(primary_key=True)


class LaneRow(Base, table=True):
    """An account's turn to send, so that its pace holds across replicas and restarts."""

    __tablename__ = "lanes"

    account: str = Field(primary_key=True)
    holder: str | None
    free_at: datetime


sends = table_of(SendRow)
evidence = table_of(EvidenceRow)
lanes = table_of(LaneRow)
