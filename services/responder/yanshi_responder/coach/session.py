"""One turn of the coach. What it learns is stored with the turn's end, so once."""

import contextlib
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo

from yanshi_contracts.common.model_calls import ModelCall
from yanshi_contracts.judge.chats import Mode
from yanshi_contracts.judge.turns import Snapshot, TurnGranted
from yanshi_contracts.outbox.sends import Bubble
from yanshi_contracts.responder.coaching import CRISIS, EVENING, MORNING, Coaching, Review
from yanshi_prompts.transcript import without_history
from yanshi_responder.coach import manner, store
from yanshi_responder.coach.manner import Advice
from yanshi_responder.coach.routine import has_a_coach, set_routine
from yanshi_responder.coach.wording import WORDS
from yanshi_responder.replies.bubbles import labelled
from yanshi_responder.replies.composer import Composed, Composer
from yanshi_runtime.errors import Outage
from yanshi_runtime.models.client import Answer, ModelClient
from yanshi_runtime.models.endpoint import Messages
from yanshi_runtime.service.context import ServiceContext
from yanshi_runtime.text.incoming import cut

_MAX_ANSWER_CHARS = 150
_REVIEW_OPEN_FOR = timedelta(days=1)


class Session:
    def __init__(
        self, context: ServiceContext, model: ModelClient, composer: Composer, turn: TurnGranted
    ) -> None:
        self._context, self._model, self._composer, self._turn = context, model, composer, turn
        self._snapshot = snapshot = turn.snapshot
        self._words = WORDS[snapshot.language]
        self._today = snapshot.at.astimezone(ZoneInfo(snapshot.timezone)).date()
        self._state = Coaching()
        self._reviews: list[Review] = []
        self._review: Review | None = None
        self._advice = Advice()
        self._extra = ""

    async def run(self) -> Composed:
        turn, read = self._turn, self._context.database.read
        self._state = before = await read(partial(store.state_of, turn.account, turn.chat))
        self._reviews = await read(partial(store.last_week, turn.account, turn.chat, self._today))
        task = self._snapshot.task
        composed = await (self._speak_first(task.tag) if task else self._answer())
        if self._snapshot.settings.mode is Mode.SHADOW:
            return composed
        # Every turn puts it right, so one that cannot must still speak: it may be a crisis.
        with contextlib.suppress(Outage):
            await set_routine(self._context, turn, running=self._is_running)
        return replace(composed, keep=partial(store.keep, turn, before, self._state, self._review))

    async def ask(
        self,
        account: str,
        messages: Messages,
        *,
        model: str | None = None,
        shorter_prompt: Callable[[], Messages] | None = None,
    ) -> Answer:
        """Stands where the composer expects the model, and turns its JSON into words."""
        calls: tuple[ModelCall, ...] = ()
        snapshot, state = self._snapshot, self._state
        shorter_prompt = partial(self._prompt, without_history(snapshot))
        for _ in range(2):
            answer = await self._model.ask(
                account, messages, model=model, shorter_prompt=shorter_prompt
            )
            calls += answer.calls
            if answer.text is None:
                return Answer(None, calls)
            self._advice = advice = manner.read_advice(answer.text)
            has_plan = bool(state.goal) or state.crisis or len(advice.plan) == len(manner.PLAN)
            if advice.crisis and not state.crisis:
                return Answer(None, calls)
            if has_plan and manner.is_sound(advice, snapshot, state):
                break
            *earlier, last = calls[-1].messages
            messages = [*earlier, last | {"content": last["content"] + self._words.again}]
        return Answer(manner.worded(advice, snapshot, state), calls)

    @property
    def _is_running(self) -> bool:
        state = self._state
        return (
            has_a_coach(self._snapshot) and bool(state.goal) and not (state.stopped or state.crisis)
        )

    async def _speak_first(self, tag: str) -> Composed:
        if not self._is_running:
            return Composed(failure="the coaching has stopped")
        if tag == EVENING:
            self._change(review_due=self._today)
            return self._say(self._words.evening.format(day=f"{self._today:%m-%d}"))
        self._change(review_due=None)
        if tag == MORNING:
            return await self._consult(self._words.morning)
        composed = await self._consult(self._words.weekly)
        if self._state.crisis:
            return composed
        # Only the person changes the goal.
        self._change(**self._advice.plan | {"goal": self._state.goal})
        chart = self._say(manner.mood_chart(self._snapshot, self._reviews, self._today)).bubbles
        return replace(composed, bubbles=(*chart, *composed.bubbles))

    async def _answer(self) -> Composed:
        state, words = self._state, self._words
        lines = [line.text.strip() for line in self._snapshot.window]
        if self._snapshot.crisis or any(map(CRISIS.search, lines)):
            return self._flag_crisis()
        if any(map(manner.STOP.fullmatch, lines)):
            self._change(stopped=True)
            return self._say(words.stopped)
        if any(map(manner.NEW_GOAL.fullmatch, lines)):
            self._state = state = Coaching()
        elif any(map(manner.RESUME.fullmatch, lines)):
            self._change(stopped=False, crisis=False, has_begun=True)
            is_asking = not state.goal and len(state.answers) < len(words.questions)
            return self._say(words.questions[len(state.answers)] if is_asking else words.resumed)
        if state.crisis:
            composed = await self._consult("")
            return (
                composed
                if composed.bubbles
                else replace(self._say(words.help), calls=composed.calls)
            )
        return await (self._coach() if state.goal else self._open(" ".join(lines)))

    async def _open(self, said: str) -> Composed:
        questions = self._words.questions
        if self._state.has_begun and len(self._state.answers) < len(questions):
            self._change(answers=(*self._state.answers, cut(said, _MAX_ANSWER_CHARS)))
        self._change(has_begun=True)
        if len(self._state.answers) < len(questions):
            return self._say(questions[len(self._state.answers)])
        composed = await self._consult(self._words.planning)
        if self._state.crisis or not composed.bubbles or len(self._advice.plan) < len(manner.PLAN):
            return composed
        self._change(**self._advice.plan)
        plan = "\n".join(manner.plan_lines(self._snapshot, self._state))
        plan = manner.without_preaching(plan, self._snapshot)
        pinned = self._say(plan).bubbles if self._composer.may_say(plan, self._snapshot) else ()
        return replace(composed, bubbles=(*pinned, *composed.bubbles))

    async def _coach(self) -> Composed:
        day = self._state.review_due
        is_open = day is not None and self._today - day <= _REVIEW_OPEN_FOR
        composed = await self._consult(self._words.reviewing if is_open else "")
        if day and is_open and self._advice.review is not None:
            self._review = self._advice.review.on(day)
            self._change(review_due=day if self._review.needs_human else None)
        return composed

    async def _consult(self, extra: str) -> Composed:
        self._extra, snapshot = extra, self._snapshot
        # The gate is shown no earlier lines, since a coach rightly sets the same thing again.
        gated, prompt = snapshot.model_copy(update={"context": ()}), self._prompt(snapshot)
        composed = await self._composer.compose(self._turn.account, gated, prompt, via=self)
        if self._advice.crisis and not self._state.crisis:
            return replace(self._flag_crisis(), calls=composed.calls)
        # What is said to a coach is no request to the account's owner.
        return replace(composed, bubbles=composed.bubbles[:2], for_owner=False)

    def _prompt(self, snapshot: Snapshot) -> list[dict[str, Any]]:
        return manner.prompt(snapshot, self._state, self._reviews, self._extra)

    def _flag_crisis(self) -> Composed:
        self._change(crisis=True, review_due=None)
        return self._say(self._words.crisis)

    def _change(self, **values: Any) -> None:
        self._state = self._state.model_copy(update=values)

    def _say(self, text: str) -> Composed:
        return Composed(labelled((Bubble(text=text),), self._snapshot.settings.label))
