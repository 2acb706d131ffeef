"""What ingest and the outbox tell each other about an account's endpoint, and the login API."""

from enum import StrEnum
from typing import ClassVar

from pydantic import AwareDatetime, Field

from yanshi_contracts.common.base import Body, Contract, Event, Service
from yanshi_contracts.common.words import Phrase


class FrameHeard(Event):
    """A socket or a long poll gave this, as it came but for the account's token."""

    subject: ClassVar[str] = "yanshi.event.frame.heard.v1"
    consumers: ClassVar[tuple[Service, ...]] = (Service.INGEST,)

    account: str
    self_id: str | None
    frame: str


class Signal(StrEnum):
    OFFLINE = "offline"
    ONLINE = "online"
    RISK = "risk"
    """WeChat itself said that the account sends too much."""


class EndpointSignalled(Event):
    """A callback was about the login, not about a chat."""

    subject: ClassVar[str] = "yanshi.event.endpoint.signalled.v1"
    consumers: ClassVar[tuple[Service, ...]] = (Service.OUTBOX,)

    account: str
    signal: Signal
    at: AwareDatetime


class AccountIdentified(Event):
    """The endpoint said who is logged in, and on which device."""

    subject: ClassVar[str] = "yanshi.event.account.identified.v1"
    consumers: ClassVar[tuple[Service, ...]] = (Service.INGEST,)

    account: str
    app_id: str | None
    self_id: str | None
    self_name: str | None


class LoginKind(StrEnum):
    QR_CODE = "qr_code"
    """Through `yanshi login`."""
    OWN_PROGRAM = "own_program"
    """Through the endpoint's own program, which Yanshi cannot ask to log in."""
    PAIRING = "pairing"
    """A bot, whose credentials are in the settings. `yanshi login` finds its owner's id."""
    NONE = "none"


class AccountStatus(Contract):
    endpoint: str
    login: LoginKind = LoginKind.QR_CODE
    calls_back: bool = False
    """Its messages come to a callback URL, which has to be registered."""
    is_sandbox: bool = False
    has_login: bool
    """It has logged in, or its settings name a login."""
    online: bool
    problem: str | None
    """Why nothing is sent, with the cure."""
    problem_phrase: Phrase | None = None
    """`problem`, for either language."""
    self_id: str | None
    self_name: str | None
    logged_in_at: AwareDatetime | None
    """The last login through Yanshi."""
    stopped_until: AwareDatetime | None
    """Set while the breaker holds the account."""
    advice: tuple[Phrase, ...] = ()
    """What the owner could still set at the endpoint, though the account can send."""


class ReceiveStatus(Contract):
    last_heard_at: AwareDatetime | None
    """When the last live message came, to the minute."""
    undecoded: int


class Redecoded(Contract):
    read: int
    """Payloads that could be read this time."""
    left: int
    next: str | None


class LoginState(StrEnum):
    WAITING = "waiting"
    SCANNED = "scanned"
    NEEDS_CODE = "needs_code"
    NEEDS_CHECK = "needs_check"
    """The vendor wants a face or slider check, at the address in `qr`."""
    EXPIRED = "expired"
    DONE = "done"


class LoginStep(Contract):
    state: LoginState
    qr: str | None = None
    """What to draw as a QR code."""
    ticket: str = ""
    """To pass to the next check."""
    scanned_by: str | None = None
    """On iLink, the id of the owner's chat with the bot."""


class LoginStart(Body):
    again: bool = False
    """Log out first, for a login that the endpoint calls online while nothing works."""


class LoginCheck(Body):
    ticket: str = Field(default="", max_length=1000)
    code: str | None = Field(default=None, max_length=20)
    """The digits that the phone shows."""
