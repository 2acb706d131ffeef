"""What the judge decided about a run. No clock or database inside."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache

from yanshi_contracts.common.model_calls import ModelCall
from yanshi_contracts.common.words import Phrase, phrase
from yanshi_contracts.judge.likeness.likelihood import Likelihood
from yanshi_contracts.judge.turns import SendPolicy, Snapshot, Verdict
from yanshi_contracts.responder.check import NeedsOwner
from yanshi_judge.verdicts.guards import Guard
from yanshi_judge.verdicts.throttle import ChatActivity
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import People

_OUTCOMES = {Verdict.SILENCE: "silent", Verdict.DECLINE: "declined", Verdict.REPLY: None}


@dataclass(frozen=True, slots=True)
class Judgement:
    """A verdict, and why."""

    verdict: Verdict
    reason: str
    """In English, or in the judge model's own words."""
    guard: Guard | None = None
    reason_phrase: Phrase | None = None
    """Left out where the guard says it all, or a model worded the reason."""

    @property
    def outcome(self) -> str | None:
        """How the run ends, or None for a reply, which has yet to be written and sent."""
        return _OUTCOMES[self.verdict]


@dataclass(frozen=True)
class RunResult:
    """A judgement, and all that is stored or done together with it."""

    judgement: Judgement
    snapshot: Snapshot | None = None
    people: People = field(default_factory=dict)
    """Whose words are behind the snapshot, the calls and the likelihood."""
    answers: Sequence[str] = ()
    calls: tuple[ModelCall, ...] = ()
    policy: SendPolicy | None = None
    answering: str | None = None
    """The line to quote if the group moves on."""
    activity: ChatActivity | None = None
    """The chat's new activity, if that changed."""
    cut_at: int | None = None
    """The last line that the chat's later prompts leave out, if that changed."""
    steps: Sequence[Callable[[Tx], None]] = ()
    likelihood: Likelihood | None = None
    unprompted: bool = False
    needs_owner: NeedsOwner | None = None
    """The judge model's opinion, or None if it gave none."""


def reply(why: Phrase) -> Judgement:
    return Judgement(Verdict.REPLY, str(why), reason_phrase=why)


@cache
def silence(guard: Guard) -> Judgement:
    return Judgement(Verdict.SILENCE, str(guard.reason), guard)


def silence_by_error(guard: Guard, error: str | Phrase) -> Judgement:
    why = phrase("judge.verdicts.silence_by_error", what=guard.summary, error=error)
    return Judgement(Verdict.SILENCE, str(why), guard, why)


def silence_of_turn(guard: Guard, cause: Phrase) -> Judgement:
    """Returns a silence that also says what the turn was for."""
    why = phrase("judge.verdicts.silence_of_turn", what=guard.summary, cause=cause)
    return Judgement(Verdict.SILENCE, str(why), guard, why)
