"""What an attempt to send proves. Anything short of proof is `Unknown`."""

from dataclasses import dataclass
from enum import Enum, auto


class Sign(Enum):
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
    """The endpoint accepted it. None of them gives a delivery receipt."""

    message: str | None


@dataclass(frozen=True)
class NotSent:
    """It provably never left."""

    reason: str
    worth_waiting: bool
    sign: Sign | None = None


@dataclass(frozen=True)
class Unknown:
    reason: str
    sign: Sign | None = None


Result = Sent | NotSent | Unknown


def message_id(value: object) -> str | None:
    """WeChat's id for a message that it took. It writes 0 for none."""
    id = str(value)
    return id if id.isdecimal() and id.strip("0") else None
