"""A turn, from the judge's verdict to the responder's words."""

from enum import StrEnum
from typing import ClassVar

from pydantic import AwareDatetime, Field

from yanshi_contracts.base import Contract, Event, Request, Service
from yanshi_contracts.calls import ModelCall
from yanshi_contracts.messages import Origin, Quote
from yanshi_contracts.personas import ChatSettings, Persona
from yanshi_contracts.recall import Recollection

MAX_BUBBLES = 3


class Verdict(StrEnum):
    REPLY = "reply"
    DECLINE = "decline"
    SILENCE = "silence"


class Line(Contract):
    """A message as a prompt shows it."""

    id: str
    sender: str
    sender_name: str
    origin: Origin
    at: AwareDatetime
    text: str
    addressed: bool = False


class Snapshot(Contract):
    """All that led to a verdict. The reply's prompt is made from this alone."""

    at: AwareDatetime
    timezone: str
    in_group: bool
    settings: ChatSettings
    persona: Persona
    context: tuple[Line, ...]
    window: tuple[Line, ...]
    omitted: int = 0
    """How many of the window's messages did not fit."""
    recalled: Recollection
    attitude: str = ""
    tone: str = ""


class TurnEvent(Event):
    run: str
    account: str
    chat: str
    trace: str
    opened_at: AwareDatetime
    """When the window's first message was archived."""
    expires_at: AwareDatetime
    """Nothing is said for this turn afterwards."""
    answers: tuple[str, ...]
    """Whom the reply answers. Erasing one of them blanks it."""


class TurnGranted(TurnEvent):
    """The judge decided that the twin speaks."""

    subject: ClassVar[str] = "yanshi.event.turn.granted.v1"
    consumers: ClassVar[tuple[Service, ...]] = (Service.RESPONDER,)

    snapshot: Snapshot
    people: dict[str, AwareDatetime]
    """Everyone whose words are in the snapshot, and when the earliest of them was heard."""


class TurnFinished(TurnEvent):
    """The responder is done with a turn, with or without a reply."""

    subject: ClassVar[str] = "yanshi.event.turn.finished.v1"
    consumers: ClassVar[tuple[Service, ...]] = (Service.OUTBOX, Service.JUDGE, Service.INGEST)

    bubbles: tuple[str, ...] = Field(default=(), max_length=MAX_BUBBLES)
    """What to send. A draft that stays in its run is not here."""
    outcome: str = ""
    """Why there is nothing to send."""


class Permission(Contract):
    refusal: str | None = None
    """Why not, or null for a yes."""
    quote: Quote | None = None
    """The group has moved on, so a bubble of words that quotes nothing should quote this."""


class MaySend(Request[Permission]):
    """May the next bubble of this turn go out now?"""

    subject: ClassVar[str] = "yanshi.request.may_send.v1"
    answered_by: ClassVar[Service] = Service.JUDGE
    answer: ClassVar[type[Contract]] = Permission

    run: str
    position: int = 0
    """Which bubble of the reply it is."""


class Run(Contract):
    """A window and what came of it."""

    id: str
    chat: str
    messages: tuple[str, ...]
    verdict: Verdict | None
    """Null while the judge is still deciding."""
    reason: str
    guard: str | None
    """The rule or failure behind a silence, or null where the judge model chose."""
    outcome: str | None
    """How the run ended, or null while it is under way."""
    opened_at: AwareDatetime
    trace: str
    has_snapshot: bool


class Coverage(Contract):
    """A live message that the judge has heard."""

    message: str
    chat: str
    needs_cover: bool
    """It came from someone else while its chat was switched on, so one run must list it."""
    waiting: bool
    """Its window is still open."""


class JudgedRun(Run):
    snapshot: Snapshot | None
    model_calls: tuple[ModelCall, ...]


class Draft(Contract):
    """The responder's part of a run."""

    draft: tuple[str, ...] = ()
    model_calls: tuple[ModelCall, ...] = ()
