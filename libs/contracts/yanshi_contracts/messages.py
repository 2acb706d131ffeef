"""What was said: the contracts that ingest owns."""

from enum import StrEnum
from typing import ClassVar

from pydantic import AwareDatetime, Field

from yanshi_contracts.base import Body, Contract, Event, Id, SaidAt, Service

MAX_EVENT_TEXT_CHARS = 8000
"""The archive keeps a longer text whole. Events carry this much of it, and mark the cut."""


class Origin(StrEnum):
    OTHER = "other"
    OWNER = "owner"
    TWIN = "twin"
    UNSURE = "unsure"
    """From the account, and matching a send that is in flight or `unknown`."""


class Message(Contract):
    id: str
    """The endpoint's own message id."""
    chat: str
    sender: str
    sender_name: str = ""
    kind: str = "text"
    text: str
    at: AwareDatetime
    from_me: bool = False
    mentions_me: bool = False
    quotes: str | None = None
    revokes: str | None = None
    origin: Origin = Origin.OTHER
    imported: bool = False


class ArchivedMessage(Message):
    """A message as other services hear of it."""

    account: str
    in_group: bool
    automated: bool = False
    """From an official or built-in account, which would answer any reply."""
    archived_at: AwareDatetime
    """By ingest's clock, which also dates erasures."""
    sources: tuple[str, ...] = ()
    """Others whose words it may carry, such as those whom a reply answered."""


class MessageArchived(ArchivedMessage, Event):
    """A live message is on disk."""

    subject: ClassVar[str] = "yanshi.event.message.archived.v1"
    consumers: ClassVar[tuple[Service, ...]] = (Service.JUDGE, Service.MEMORY)

    trace: str


class HistoryArchived(ArchivedMessage, Event):
    """An imported message is on disk. The judge never hears of it, so it is never answered."""

    subject: ClassVar[str] = "yanshi.event.history.archived.v1"
    consumers: ClassVar[tuple[Service, ...]] = (Service.MEMORY,)


class SendEchoed(Event):
    """The account was heard saying the text of a send whose outcome was not known."""

    subject: ClassVar[str] = "yanshi.event.send.echoed.v1"
    consumers: ClassVar[tuple[Service, ...]] = (Service.OUTBOX,)

    send: str
    message: str


class HistoryItem(Body):
    id: Id
    chat: Id
    sender: Id
    sender_name: str = Field(default="", max_length=200)
    at: SaidAt
    text: str
    from_me: bool = False


class History(Body):
    items: list[HistoryItem] = Field(max_length=1000)


class HistoryAdded(Contract):
    added: int
    skipped: int
    """Already in the archive, or from someone who was erased."""
