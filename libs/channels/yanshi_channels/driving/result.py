"""What an attempt to send proves. Anything short of proof is `Unknown`."""

from dataclasses import dataclass
from enum import Enum, auto

from yanshi_contracts.common.words import Phrase


class AccountSignal(Enum):
    """What a failed send says about the account."""

    OFFLINE = auto()
    LOGGED_OUT = auto()
    """Only a new login helps, so nothing more is tried."""
    REFUSED = auto()
    """One means little. Several in a row look like a restriction."""
    RISK = auto()
    """The answer names a restriction."""


@dataclass(frozen=True)
class Sent:
    """The endpoint accepted the message. No endpoint gives a delivery receipt."""

    message: str | None


@dataclass(frozen=True)
class NotSent:
    """The message provably never left."""

    reason: Phrase
    worth_waiting: bool
    signal: AccountSignal | None = None


@dataclass(frozen=True)
class Unknown:
    """The message may have left, and so is never sent again."""

    reason: Phrase
    signal: AccountSignal | None = None


Result = Sent | NotSent | Unknown


def message_id(value: object) -> str | None:
    """Returns WeChat's id for a sent message, or None for the 0 that stands for no id."""
    id = str(value)
    return id if id.isdecimal() and id.strip("0") else None
