"""One turn of the coach. What it learns is stored with the turn's end, so once."""

import contextlib
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo

from yanshi_contracts.common.model_calls import ModelCall
from yanshi_contracts.common.words import say
from yanshi_contracts.judge.chats import Mode
from yanshi_contracts.judge.turns import TurnGranted
from yanshi_contracts.outbox.sends import Bubble
from yanshi_contracts.responder.coaching import CRISIS, EVENING, MORNING, Coaching, Review
from yanshi_responder.coach import manner, store
from yanshi_responder.coach.advice import PLAN
from yanshi_responder.coach.adviser import Adviser
from yanshi_responder.coach.routine import has_a_coach, set_routine
from yanshi_responder.replies.bubbles import labelled
from yanshi_responder.replies.composed import WITHDRAWN, Composed
from yanshi_responder.replies.composer import Composer
from yanshi_runtime.database.base import Database
from yanshi_runtime.errors import Outage
from yanshi_runtime.messaging.bus import Bus
from yanshi_runtime.models.client import ModelClient
from yanshi_runtime.settings.routines import Coach
from yanshi_runtime.text.incoming import cut

_OPENING_QUESTIONS = 3
_MAX_ANSWER_CHARS = 150
_MAX_BUBBLES_OF_ADVICE = 2


class _Outdated(Exception):
    """Words of the snapshot were taken back, so nothing that was made of it counts."""


class CoachTurn:
    def __init__(
        self,
        hours: Coach,
        database: Database,
        bus: Bus,
        model: ModelClient,
        composer: Composer,
        turn: TurnGranted,
        is_outdated: Callable[[], Awaitable[bool]],
    ) -> None:
        self._hours = hours
        self._database = database
        self._bus = bus
        self._model = model
        self._composer = composer
        self._turn = turn
        self._is_outdated = is_outdated
        self._snapshot = snapshot = turn.snapshot
        self._words = partial(say, snapshot.language)
        self._today = snapshot.at.astimezone(ZoneInfo(snapshot.timezone)).date()
        self._state = Coaching()
        self._reviews: list[Review] = []
        self._review: Review | None = None
        self._calls: list[ModelCall] = []

    async def run(self) -> Composed:
        turn, read = self._turn, self._database.read
        self._state = before = await read(partial(store.state_of, turn.account, turn.chat))
        self._reviews = await read(partial(store.last_week, turn.account, turn.chat, self._today))
        task = self._snapshot.task
        try:
            composed = await (self._speak_first(task.tag) if task else self._answer())
        except _Outdated:
            return Composed(failure=WITHDRAWN, calls=tuple(self._calls), is_outdated=True)
        # What is said to a coach is told to nobody else, so none of it reaches the inbox.
        composed = replace(
            composed,
            calls=tuple(self._calls),
            needs_owner="no",
            promises_later=False,
            is_stopped=False,
        )
        if self._snapshot.settings.mode is Mode.SHADOW:
            return composed
        # Every turn puts the routine right, so one that cannot still speaks: it may be a crisis.
        with contextlib.suppress(Outage):
            await set_routine(self._bus, self._hours, turn, running=self._is_running)
        return replace(composed, keep=partial(store.keep, turn, before, self._state, self._review))

    @property
    def _is_running(self) -> bool:
        state = self._state
        is_paused = state.stopped or state.crisis
        return has_a_coach(self._snapshot) and bool(state.goal) and not is_paused

    async def _speak_first(self, tag: str) -> Composed:
        if not self._is_running:
            return Composed(failure="the coaching has stopped")
        if tag == EVENING:
            return self._ask_for_review()
        self._change(review_due=None)
        if tag == MORNING:
            morning = self._words("responder.coach.prompt.morning")
            return await self._consult(self._adviser(morning, required=["today"]))
        adviser = self._adviser(self._words("responder.coach.prompt.weekly"))
        composed = await self._consult(adviser)
        if self._state.crisis:
            return composed
        # Only the person changes the goal.
        self._change(**adviser.advice.plan | {"goal": self._state.goal})
        chart = self._say(manner.mood_chart(self._snapshot, self._reviews, self._today)).bubbles
        return replace(composed, bubbles=(*chart, *composed.bubbles))

    def _ask_for_review(self) -> Composed:
        if any(each.day == self._today and not each.needs_human for each in self._reviews):
            return self._say(self._words("responder.coach.says.reviewed"))
        self._change(review_due=self._today)
        return self._say(self._words("responder.coach.says.evening", day=f"{self._today:%m-%d}"))

    async def _answer(self) -> Composed:
        lines = [line.text.strip() for line in self._snapshot.window]
        if self._snapshot.crisis or any(map(CRISIS.search, lines)):
            return self._flag_crisis()
        if any(map(manner.STOP.fullmatch, lines)):
            self._change(stopped=True)
            return self._say(self._words("responder.coach.says.stopped"))
        if any(map(manner.NEW_GOAL.fullmatch, lines)):
            self._state = Coaching()
        elif any(map(manner.RESUME.fullmatch, lines)):
            self._change(stopped=False, crisis=False, has_begun=True)
            return self._say(self._open_question() or self._words("responder.coach.says.resumed"))
        if self._state.crisis:
            composed = await self._consult(self._adviser(""))
            if composed.bubbles:
                return composed
            return replace(
                composed, bubbles=self._say(self._words("responder.coach.says.help")).bubbles
            )
        if self._state.goal:
            return await self._coach()
        said = " ".join(lines)
        return await (self._hear_answer(said) if self._state.has_begun else self._begin(said))

    def _open_question(self) -> str:
        """Returns the opening question that has no answer yet, if there is one."""
        answered = len(self._state.answers)
        if self._state.goal or answered >= _OPENING_QUESTIONS:
            return ""
        return self._words(f"responder.coach.question.{answered + 1}")

    async def _begin(self, said: str) -> Composed:
        self._change(has_begun=True)
        question = self._say(self._open_question())
        if not manner.looks_like_a_question(said):
            return question
        composed = await self._consult(
            self._adviser(self._words("responder.coach.prompt.introducing"))
        )
        if self._state.crisis:
            return composed
        return replace(composed, bubbles=(*composed.bubbles, *question.bubbles))

    async def _hear_answer(self, said: str) -> Composed:
        if question := self._open_question():
            adviser = self._adviser(
                self._words("responder.coach.prompt.opening", question=question)
            )
            adviser.needs_no_words = partial(manner.is_an_answer, said=said)
            composed = await self._consult(adviser)
            if self._state.crisis or not manner.is_an_answer(adviser.advice, said):
                return composed
            self._change(answers=(*self._state.answers, cut(said, _MAX_ANSWER_CHARS)))
        if question := self._open_question():
            return self._say(question)
        return await self._make_plan()

    async def _make_plan(self) -> Composed:
        adviser = self._adviser(self._words("responder.coach.prompt.planning"), required=PLAN)
        composed = await self._consult(adviser)
        if self._state.crisis or not composed.bubbles or len(adviser.advice.plan) < len(PLAN):
            return composed
        self._change(**adviser.advice.plan)
        plan = "\n".join(manner.plan_lines(self._snapshot, self._state))
        plan = manner.without_preaching(plan, self._snapshot)
        vetted = await self._composer.vet(self._turn.account, self._turn.chat, self._snapshot, plan)
        self._calls += vetted.calls
        if await self._is_outdated():
            raise _Outdated
        pinned = labelled(vetted.bubbles, self._snapshot.settings.label)
        return replace(
            composed,
            bubbles=(*pinned, *composed.bubbles),
            attempts=(vetted.attempt, *composed.attempts),
        )

    async def _coach(self) -> Composed:
        adviser = self._adviser(self._words("responder.coach.prompt.reviewing"))
        composed = await self._consult(adviser)
        if (reviewed := adviser.advice.review) is not None and not reviewed.is_empty:
            self._review = review = manner.merged_review(
                reviewed, self._state, self._reviews, self._today
            )
            self._change(review_due=review.day if review.needs_human else None)
        return composed

    def _adviser(self, extra: str, required: Sequence[str] = ()) -> Adviser:
        return Adviser(
            self._model,
            self._snapshot,
            self._state,
            self._reviews,
            self._is_outdated,
            extra,
            required,
        )

    async def _consult(self, adviser: Adviser) -> Composed:
        turn, prompt = self._turn, adviser.prompt(self._snapshot)
        # The gate is shown no earlier lines, since a coach rightly sets the same thing again.
        gated = self._snapshot.model_copy(update={"context": ()})
        composed = await self._composer.compose(
            turn.account, turn.chat, gated, prompt, via=adviser, is_outdated=self._is_outdated
        )
        self._calls += composed.calls
        if adviser.heard_a_crisis:
            return self._flag_crisis()
        if await self._is_outdated():
            raise _Outdated
        return replace(composed, bubbles=composed.bubbles[:_MAX_BUBBLES_OF_ADVICE])

    def _flag_crisis(self) -> Composed:
        self._change(crisis=True, review_due=None)
        help = self._words("responder.coach.says.help")
        return self._say(self._words("responder.coach.says.crisis", help=help))

    def _change(self, **values: Any) -> None:
        self._state = self._state.model_copy(update=values)

    def _say(self, text: str) -> Composed:
        return Composed(labelled((Bubble(text=text),), self._snapshot.settings.label))
