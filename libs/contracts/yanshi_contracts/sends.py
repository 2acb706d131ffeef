"""Did it go out: the contracts that the outbox owns."""

from enum import StrEnum
from typing import ClassVar

from pydantic import AwareDatetime

from yanshi_contracts.base import Contract, Event, Service


class SendState(StrEnum):
    PENDING = "pending"
    SENDING = "sending"
    SENT = "sent"
    FAILED = "failed"
    UNKNOWN = "unknown"


def send_id(run: str, position: int) -> str:
    return f"{run}-{position}"


class Send(Contract):
    id: str
    run: str
    chat: str
    text: str
    state: SendState
    reason: str
    message: str | None
    """The endpoint's id for a send that it accepted."""
    evidence: tuple[str, ...] = ()
    """What was learnt of an `unknown` afterwards. It never changes the state."""
    started_at: AwareDatetime | None
    settled_at: AwareDatetime | None


class SendSettled(Event):
    """A bubble reached its final state."""

    subject: ClassVar[str] = "yanshi.event.send.settled.v1"
    consumers: ClassVar[tuple[Service, ...]] = (Service.JUDGE, Service.INGEST)

    send: str
    run: str
    account: str
    chat: str
    trace: str
    text: str
    state: SendState
    message: str | None
    at: AwareDatetime
    opened_at: AwareDatetime
    answers: tuple[str, ...]
    outcome: SendState | None
    """Set on a reply's last bubble, to how the reply as a whole ended."""
