"""The outbox's tables."""

from datetime import datetime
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


class SendRow(Base, Leased, table=True):
    """One bubble. It is a job from when the bubble before it was sent, until it is settled."""

    __tablename__ = "sends"
    __table_args__ = (
        Index("sends_key", "id", unique=True),
        Index("sends_by_chat", "chat", "account", "seq"),
        partial_index("sends_unsettled", "expires_at", where="settled_at IS NULL"),
        partial_index("sends_unknown", "account", "seq", where="state = 'unknown'"),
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
    bubble: dict[str, Any] | None = json_field()
    """For one that is more than plain text, until it is settled."""
    answers: list[str] = json_field()
    """Whom the bubble answers, quotes or mentions."""
    unprompted: bool
    urgent: bool | None
    """It answers a crisis, so the hours and the day's caps do not hold it."""
    trace: str
    opened_at: datetime
    expires_at: datetime
    state: str
    reason: str
    reason_phrase: dict[str, Any] | None = json_field()
    """`reason`, for either language."""
    message: str | None
    started_at: datetime | None
    settled_at: datetime | None


class EvidenceRow(Base, table=True):
    """What was learnt of a send after its worker or its time had gone."""

    __tablename__ = "evidence"

    send: str = Field(primary_key=True)
    note: str = Field(primary_key=True)
    note_phrase: dict[str, Any] | None = json_field()


class RateSlotRow(Base, table=True):
    """An account's turn at one kind of call, which holds across replicas and restarts."""

    __tablename__ = "lanes"

    account: str = Field(primary_key=True)
    lane: str = Field(primary_key=True)
    holder: str | None
    free_at: datetime


class AttemptRow(Base, table=True):
    """A paced send of the last day that may have gone out. The caps count these."""

    __tablename__ = "attempts"
    __table_args__ = (Index("attempts_by_time", "account", "at"),)

    send: str = Field(primary_key=True)
    account: str
    chat: str
    at: datetime
    urgent: bool | None


class LoginRow(Base, table=True):
    """An account's login and health. `LoginRecord` explains the fields."""

    __tablename__ = "sessions"

    account: str = Field(primary_key=True)
    state: dict[str, Any] = json_field()


class SocketRow(Base, Leased, table=True):
    """An account's socket or long poll. It is a job that never ends, so it has one holder."""

    __tablename__ = "sockets"

    id: str = Field(primary_key=True)
    cursor: str


class ReplyTokenRow(Base, table=True):
    """The token that came with a person's newest message, which iLink wants back on a reply."""

    __tablename__ = "reply_tokens"

    account: str = Field(primary_key=True)
    person: str = Field(primary_key=True)
    token: str
    given_ms: int = Field(sa_type=BIG_INT)
    refused_at: datetime | None


class ChatRow(Base, table=True):
    """What the outbox knows of a chat: its own mode, and when its names are to be looked up."""

    __tablename__ = "chats"
    __table_args__ = (
        partial_index("chats_to_look_up", "account", "look_up_at", where="look_up_at IS NOT NULL"),
    )

    account: str = Field(primary_key=True)
    chat: str = Field(primary_key=True)
    version: int = 0
    mode: str | None
    look_up_at: datetime | None
    looked_up_at: datetime | None


class DownloadRow(Base, Leased, table=True):
    """One message's media: a job until it is stored and described, then whose file it is."""

    __tablename__ = "downloads"
    __table_args__ = (
        due_index("downloads"),
        Index("downloads_by_media", "media"),
        partial_index("downloads_erased", "media", where="erased AND media IS NOT NULL"),
    )

    id: str = Field(primary_key=True)
    account: str
    chat: str
    message: str
    sender: str
    kind: str
    archived_at: datetime
    handle: dict[str, str] | None = json_field()
    """Null once the download is over, whatever came of it."""
    has_slot: bool
    """Its `due_at` is a place in the account's slow queue."""
    describing: bool
    media: str | None
    size: int | None = None
    """The file's bytes. Null for one that an earlier release stored."""
    erased: bool


class AlertRow(Base, Leased, table=True):
    """An alert to the owner. It is a job until an address in `alert_urls` has taken it."""

    __tablename__ = "alerts"
    __table_args__ = (Index("alerts_key", "id", unique=True), due_index("alerts"))

    seq: int | None = serial()
    id: str
    account: str
    cause: str
    title: str
    body: str
    title_phrase: dict[str, Any] | None = json_field()
    body_phrase: dict[str, Any] | None = json_field()
    people: list[str] = json_field()
    at: datetime
    outcome: str | None


class SpentSerialRow(Base, table=True):
    """A sign-in link that was used, or a session of the console that was signed out."""

    __tablename__ = "spent_serials"

    kind: str = Field(primary_key=True)
    serial: str = Field(primary_key=True)
    at: datetime


sends = table_of(SendRow)
evidence = table_of(EvidenceRow)
rate_slots = table_of(RateSlotRow)
attempts = table_of(AttemptRow)
logins = table_of(LoginRow)
sockets = table_of(SocketRow)
reply_tokens = table_of(ReplyTokenRow)
chats = table_of(ChatRow)
downloads = table_of(DownloadRow)
alerts = table_of(AlertRow)
spent_serials = table_of(SpentSerialRow)
