"""A reply source that asks the model for the coach's JSON, and turns that into words."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field

from yanshi_contracts.common.model_calls import ModelCall
from yanshi_contracts.common.words import say
from yanshi_contracts.judge.turns import Snapshot
from yanshi_contracts.responder.coaching import Coaching, Review
from yanshi_prompts.transcript import without_history
from yanshi_responder.coach import manner
from yanshi_responder.coach.advice import Advice, read_advice
from yanshi_responder.coach.prompt import coach_prompt
from yanshi_responder.replies.prompt import Prompt, with_postscript
from yanshi_runtime.models.client import Answer, ModelClient
from yanshi_runtime.models.endpoint import Messages

_TRIES = 2


@dataclass
class Adviser:
    model: ModelClient
    snapshot: Snapshot
    state: Coaching
    reviews: Sequence[Review]
    is_outdated: Callable[[], Awaitable[bool]]
    extra: str
    """What this turn asks of the model besides a reply."""
    required: Sequence[str] = ()
    """The fields of the advice that this turn needs."""
    needs_no_words: Callable[[Advice], bool] = lambda _: False
    advice: Advice = field(default_factory=Advice)
    """The model's latest."""

    def prompt(self, snapshot: Snapshot) -> Prompt:
        return coach_prompt(snapshot, self.state, self.reviews, self.extra)

    @property
    def heard_a_crisis(self) -> bool:
        return bool(self.advice.crisis) and not self.state.crisis

    async def ask(
        self,
        account: str,
        messages: Messages,
        *,
        model: str | None = None,
        shorter_prompt: Callable[[], Messages] | None = None,
    ) -> Answer:
        calls: tuple[ModelCall, ...] = ()
        for _ in range(_TRIES):
            answer = await self.model.ask(
                account,
                messages,
                model=model,
                shorter_prompt=lambda: self.prompt(without_history(self.snapshot)),
            )
            calls += answer.calls
            if answer.text is None:
                return Answer(None, calls)
            self.advice = advice = read_advice(answer.text)
            if self.heard_a_crisis or self.needs_no_words(advice):
                return Answer(None, calls)
            is_whole = all(getattr(advice, name) for name in self.required)
            if is_whole and manner.is_sound(advice, self.snapshot, self.state):
                break
            if await self.is_outdated():
                return Answer(None, calls)
            again = say(self.snapshot.language, "responder.coach.prompt.again")
            messages = with_postscript(calls[-1].messages, again)
        return Answer(manner.worded(advice, self.snapshot, self.state), calls)
