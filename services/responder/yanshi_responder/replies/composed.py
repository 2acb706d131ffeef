"""A reply as the composer leaves it, and what follows from its drafts."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from yanshi_contracts.common.model_calls import ModelCall
from yanshi_contracts.outbox.sends import Bubble
from yanshi_contracts.responder.check import Attempt, Flaw, NeedsOwner
from yanshi_responder.replies.bubbles import PASS_ON
from yanshi_runtime.database.transaction import Tx

_BY_URGENCY: tuple[NeedsOwner, ...] = ("no", "soon", "now")


@dataclass(frozen=True)
class Composed:
    bubbles: tuple[Bubble, ...] = ()
    failure: str = ""
    """Why there are no bubbles."""
    calls: tuple[ModelCall, ...] = ()
    attempts: tuple[Attempt, ...] = ()
    needs_owner: NeedsOwner = "no"
    promises_later: bool = False
    is_stopped: bool = False
    """There was a draft, and the gate or the check let none through."""
    is_outdated: bool = False
    """Words of the snapshot were taken back, so no further call was made with it."""
    people: Mapping[str, datetime] = field(default_factory=dict)
    """The people beyond the snapshot whose words the calls hold."""
    keep: Callable[[Tx], None] | None = None
    """Stores what the turn learnt, in the transaction that ends it."""

    @property
    def gate(self) -> tuple[str, ...]:
        """What was mended or refused, as a run's `gate` lists it."""
        return tuple(note for attempt in self.attempts for note in _notes(attempt))


WITHDRAWN = "its words were taken back"


def most_urgent(*needs: NeedsOwner) -> NeedsOwner:
    return max(needs, key=_BY_URGENCY.index)


def need_shown_by(attempt: Attempt) -> NeedsOwner:
    """Returns how soon the owner is needed. What the twin may not settle, the owner must."""
    check = attempt.check
    is_unsettled = PASS_ON.search(attempt.draft) or (check and check.flaw is Flaw.COMMITMENT)
    return most_urgent(check.needs_owner if check else "no", "soon" if is_unsettled else "no")


def _notes(attempt: Attempt) -> Iterator[str]:
    yield from (f"took out {flaw}" for flaw in attempt.mended)
    if attempt.refused:
        yield f"refused {attempt.refused}"
