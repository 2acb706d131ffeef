"""What one round of learning is given, and what it may conclude."""

from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import NamedTuple

from yanshi_contracts.common.words import Phrase
from yanshi_contracts.ingest.messages import Origin
from yanshi_contracts.memory.memories import Kind, State, Subject


class BatchLine(NamedTuple):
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
    def by_owner(self) -> bool:
        """Typed by the owner on the account."""
        return self.from_me and self.origin == Origin.OWNER

    @property
    def by_twin(self) -> bool:
        return self.from_me and not self.by_owner

    @property
    def surely_own(self) -> bool:
        """Said by the account, and not a send that may never have left."""
        return self.from_me and self.origin != Origin.UNSURE


class KnownMemory(NamedTuple):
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
    lines: tuple[BatchLine, ...]
    """Empty where all were from people who are blocked."""
    last: int
    """The item that the cursor moves to."""
    people: dict[str, str]
    """The name of each person who speaks, or is spoken of."""
    known: tuple[KnownMemory, ...]

    def label(self, person: str) -> str:
        return f"p{list(self.people).index(person) + 1}"

    def person(self, label: str) -> str | None:
        return next((person for person in self.people if self.label(person) == label), None)


class RelationshipChange(NamedTuple):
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
    evidence: tuple[BatchLine, ...]
    hearsay: bool = False
    replaces: KnownMemory | None = None
    repeats: KnownMemory | None = None
    ends_as: State | None = None
    """It settles the promise that it replaces."""
    due_at: datetime | None = None
    move: RelationshipChange | None = None
    approved: bool = False
    reason: Phrase | None = None
    """Why it was approved or rejected. None while it awaits its review."""
