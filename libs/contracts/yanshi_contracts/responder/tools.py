"""What the twin does besides talking: contracts that the responder owns."""

from enum import StrEnum
from typing import Any, ClassVar

from pydantic import AwareDatetime, Field

from yanshi_contracts.common.base import Body, Contract, Event, Request, Service
from yanshi_contracts.common.words import Phrase, is_known, phrase, verbatim
from yanshi_contracts.memory.recall import CommandAnswer, Recollection, SearchWords
from yanshi_contracts.outbox.sends import Bubble
from yanshi_contracts.responder.check import NeedsOwner


def tool_name(tool: str) -> Phrase:
    """Returns what the owner calls a built-in tool. Any other has the name that its server gave."""
    code = f"contracts.responder.tool.{tool}"
    return phrase(code) if is_known(code) else verbatim(tool)


class ActionState(StrEnum):
    WAITING = "waiting"
    CONFIRMED = "confirmed"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    UNKNOWN = "unknown"
    """It was cut off, and may or may not have taken effect. It is never run again."""
    DENIED = "denied"
    EXPIRED = "expired"


class Action(Contract):
    """A tool call that changes something, or that waits for the owner."""

    number: int
    """For a call that waits or waited, the number of its item in the inbox."""
    run: str
    chat: str
    tool: str
    arguments: dict[str, Any] | None
    """Null once erasure or retention has blanked it."""
    state: ActionState
    result: str | None
    at: AwareDatetime


class Confirmation(Body):
    confirm: bool


class ConfirmationWanted(Event):
    """A risky call waits for the owner, under a number of the inbox."""

    subject: ClassVar[str] = "yanshi.event.confirmation.wanted.v1"
    consumers: ClassVar[tuple[Service, ...]] = (Service.JUDGE,)

    number: int
    account: str
    chat: str
    run: str
    tool: str
    arguments: str
    """As the owner is shown them."""
    people: dict[str, AwareDatetime]
    at: AwareDatetime
    expires_at: AwareDatetime


class ActionDecided(CommandAnswer):
    is_decided: bool = False
    """False if no such call was waiting."""


class DecideAction(Request[ActionDecided]):
    """The owner's word on a risky call. Only the first counts."""

    subject: ClassVar[str] = "yanshi.request.decide_action.v1"
    answered_by: ClassVar[Service] = Service.RESPONDER
    answer: ClassVar[type[Contract]] = ActionDecided

    accounts: tuple[str, ...]
    number: int
    confirm: bool


class LookUp(Request[Recollection]):
    """A chat's recall, less what the judge lets no model see."""

    subject: ClassVar[str] = "yanshi.request.look_up.v1"
    answered_by: ClassVar[Service] = Service.JUDGE
    answer: ClassVar[type[Contract]] = Recollection

    account: str
    chat: str
    query: str
    search: SearchWords = ()
    exclude: tuple[str, ...] = ()


class MessageRequested(Event):
    """Something is to be said outside any turn, once for each `occasion` and `at`."""

    subject: ClassVar[str] = "yanshi.event.words.cued.v1"
    consumers: ClassVar[tuple[Service, ...]] = (Service.JUDGE,)

    account: str
    occasion: str
    at: AwareDatetime
    people: dict[str, AwareDatetime] = Field(default={})
    """Whose words it carries, and when the earliest of them was heard."""
    chat: str = ""
    bubbles: tuple[Bubble, ...] = ()
    """For `chat`."""
    title: str = ""
    """For the owner. Only this may leave WeChat."""
    detail: str = ""
    urgent: bool = False
    needs_owner: NeedsOwner = "no"
    """What the bubbles pass on, or what their check found."""
    promises_later: bool = False
    run: str | None = None
    """The run whose lines the bubbles answer."""
    closes_item: int | None = None
    """The inbox's number for the tool call that has now ended."""


class Entry(Contract):
    """A note, a to-do or an event."""

    number: int
    kind: str
    text: str
    starts_at: AwareDatetime | None
    ends_at: AwareDatetime | None
    at: AwareDatetime


class Feed(Contract):
    path: str
    """Where a calendar can subscribe. Whoever has it can read that chat's events."""
