"""What one round of learning is given, and what it may conclude."""

from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import NamedTuple

from yanshi_contracts.ingest.messages import Origin
from yanshi_contracts.memory.memories import Kind, State, Subject


class Line(NamedTuple):
    id: int
    sender: str
    sender_name: str
    from_me: bool
    origin: str
    text: str
    at_ms: int
    heard_ms: int
    sources: list[str] | None

    @property
    def surely_own(self) -> bool:
        """Said by the account, and not a send that may never have left."""
        return self.from_me and self.origin != Origin.UNSURE


class Known(NamedTuple):
    """An active memory of the same chat."""

    id: str
    subject: str
    person: str | None
    kind: str
    text: str
    heard_from: str | None
    people: list[str]


@dataclass(frozen=True, kw_only=True)
class Batch:
    account: str
    chat: str
    in_group: bool
    persona: str | None
    """None where the twin only listens."""
    zone: tzinfo | None
    lines: tuple[Line, ...]
    """Empty where all were from people who are blocked."""
    last: int
    """The item that the cursor moves to."""
    people: dict[str, str]
    """The name of each person who speaks, or is spoken of."""
    known: tuple[Known, ...]

    def label(self, person: str) -> str:
        return f"p{list(self.people).index(person) + 1}"

    def person(self, label: str) -> str | None:
        return next((person for person in self.people if self.label(person) == label), None)


class Move(NamedTuple):
    """A change to a relationship. An empty text changes nothing."""

    closer: int
    calls_them: str
    calls_twin: str
    mood: str


@dataclass(frozen=True, kw_only=True)
class Claim:
    """A proposal in the product's own terms."""

    subject: Subject
    person: str | None
    kind: Kind
    text: str
    evidence: tuple[Line, ...]
    hearsay: bool = False
    replaces: Known | None = None
    repeats: Known | None = None
    ends_as: State | None = None
    """It settles the promise that it replaces."""
    due_at: datetime | None = None
    move: Move | None = None
    approved: bool = False
    reason: str = ""
    """Why it was approved or rejected. Empty while it awaits its review."""
