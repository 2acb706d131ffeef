"""What an attempt to send proves. Anything short of proof is `Unknown`."""

from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class Sent:
    """The endpoint accepted it. None of them gives a delivery receipt."""

    message: str


@dataclass(frozen=True)
class NotSent:
    """It provably never left."""

    reason: str
    worth_waiting: bool


@dataclass(frozen=True)
class Unknown:
    reason: str


Result = Sent | NotSent | Unknown


class Driver(Protocol):
    async def send_text(self, chat: str, text: str) -> Result: ...
