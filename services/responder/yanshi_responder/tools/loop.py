"""One turn's talk with the model, through a bounded number of rounds of tools."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any

from pydantic import ValidationError

from yanshi_contracts.common.model_calls import ModelCall
from yanshi_contracts.common.words import say, verbatim
from yanshi_contracts.judge.turns import TurnGranted
from yanshi_contracts.outbox.sends import Bubble
from yanshi_contracts.responder.tools import ActionState
from yanshi_prompts.transcript import as_data
from yanshi_responder.gate.form import holds_a_banned_word
from yanshi_responder.replies.bubbles import with_footnote
from yanshi_responder.replies.composed import Composed, most_urgent, need_shown_by
from yanshi_responder.replies.composer import Composer, Reviewed
from yanshi_responder.tables import TurnRow
from yanshi_responder.tools import policy
from yanshi_responder.tools.base import Result, Tier, Tool, ToolOutcomeUnknown, ToolRefused
from yanshi_responder.tools.toolbox import Toolbox, may_offer
from yanshi_responder.tools.writes.actions import Actions
from yanshi_runtime.clock import Clock
from yanshi_runtime.erasure.tombstones import together
from yanshi_runtime.errors import describe
from yanshi_runtime.models.client import Answer, ModelClient
from yanshi_runtime.models.endpoint import Messages
from yanshi_runtime.settings.tools import Tools
from yanshi_runtime.text.incoming import cut

_MAX_CALLS_A_STEP = 4


class _TurnEnded(Exception):
    """The turn ends here, with these words."""


class ToolLoop:
    """A reply source that runs the tools that the model calls, until it answers in words."""

    def __init__(
        self,
        settings: Tools,
        clock: Clock,
        model: ModelClient,
        composer: Composer,
        toolbox: Toolbox,
        actions: Actions,
        job: TurnRow,
        turn: TurnGranted,
        is_outdated: Callable[[], Awaitable[bool]],
    ) -> None:
        self._settings = settings
        self._clock = clock
        self._model = model
        self._composer = composer
        self._toolbox = toolbox
        self._actions = actions
        self._job = job
        self._turn = turn
        self._is_outdated = is_outdated
        self._say = partial(say, turn.snapshot.language)
        self._tools = dict(toolbox.for_turn(turn))
        self._steps_left = settings.max_steps
        self._endpoint: int | None = None
        self._exchange: list[dict[str, Any]] = []
        self._results: list[str] = []
        self._own_words: list[str] = []
        self._exposure = policy.exposure_of(turn)
        self._receipts: list[str] = []
        self._failed_tools: set[str] = set()
        self._has_missed_a_tool = False
        self._people: dict[str, datetime] = {}
        self._vetted: list[Reviewed] = []
        self._ending = ""

    async def compose(self) -> Composed:
        """Returns the turn's reply, with what its tools did."""
        turn = self._turn
        composed = await self._composer.compose(
            turn.account,
            turn.chat,
            turn.snapshot,
            via=self,
            tool_results=lambda: self._results,
            is_outdated=self._is_outdated,
        )
        if self._vetted:
            attempts = [each.attempt for each in self._vetted]
            calls = (*composed.calls, *(call for each in self._vetted for call in each.calls))
            composed = replace(
                composed,
                calls=calls,
                attempts=(*attempts, *composed.attempts),
                needs_owner=most_urgent(composed.needs_owner, *map(need_shown_by, attempts)),
            )
        if composed.is_outdated and not (self._receipts or self._ending):
            return replace(composed, people=self._people)
        if self._receipts:
            # What a tool has set, such as a reminder, needs nothing more of the owner.
            composed = replace(composed, promises_later=False)
        # What a tool has done must not be done again, so its receipt is the whole reply.
        return self._with_receipts(replace(composed, is_outdated=False))

    async def ask(
        self,
        account: str,
        messages: Messages,
        *,
        model: str | None = None,
        shorter_prompt: Callable[[], Messages] | None = None,
    ) -> Answer:
        calls: tuple[ModelCall, ...] = ()
        while True:
            answer = await self._model.ask(
                account,
                messages,
                model=model,
                shorter_prompt=shorter_prompt and partial(self._with_exchange, shorter_prompt),
                tools=[tool.specs[self._turn.snapshot.language] for tool in self._tools.values()],
                only=self._endpoint,
            )
            calls += answer.calls
            if answer.proposal is None:
                return Answer(answer.text, calls)
            if await self._is_outdated():
                return Answer(None, calls)
            self._endpoint = answer.endpoint
            try:
                step = await self._step(answer.proposal)
            except _TurnEnded as ended:
                self._ending = str(ended)
                return Answer(None, calls)
            self._exchange += step
            messages = [*calls[-1].messages, *step]

    def _with_receipts(self, composed: Composed) -> Composed:
        """Adds to a reply what was really done, whatever the model said or failed to say."""
        bubbles, notes = composed.bubbles, list(dict.fromkeys(self._receipts))
        if self._ending:
            bubbles = (Bubble(text=self._ending),)
        elif self._failed_tools or self._has_missed_a_tool:
            notes.append(self._say("responder.tools.not_done"))
        elif not self._exchange:
            is_false = any(policy.claims_to_have_saved(each.text) for each in bubbles)
            if not (is_false and self._turn.snapshot.window):
                return composed
            notes.append(self._say("responder.tools.not_saved"))
        elif not (bubbles or notes):
            bubbles = (Bubble(text=self._say("responder.tools.could_not")),)
        label = self._turn.snapshot.settings.label
        bubbles = with_footnote(bubbles, "\n".join(notes), label)
        return replace(composed, bubbles=bubbles, people=self._people)

    def _with_exchange(self, shorter_prompt: Callable[[], Messages]) -> Messages:
        return [*shorter_prompt(), *self._exchange]

    async def _step(self, proposal: dict[str, Any]) -> list[dict[str, Any]]:
        calls = proposal["tool_calls"]
        if self._steps_left == 0:
            raise _TurnEnded(self._say("responder.tools.could_not"))
        self._steps_left -= 1
        # These calls were all proposed before any of their results was read.
        tools, exposure = dict(self._tools), self._exposure
        answers = []
        for number, call in enumerate(calls):
            if self._clock.now() > self._turn.expires_at:
                raise _TurnEnded(self._say("responder.tools.could_not"))
            tool = tools.get(call["function"]["name"]) if number < _MAX_CALLS_A_STEP else None
            content = await self._answer(tool, call["function"]["arguments"], exposure)
            answers.append({"role": "tool", "tool_call_id": call["id"], "content": content})
        if self._steps_left == 0:
            answers[-1]["content"] += self._say("responder.tools.last_step")
        return [proposal, *answers]

    async def _answer(self, tool: Tool | None, written: str, exposure: policy.Exposure) -> str:
        max_chars = self._settings.max_result_chars
        if tool is None:
            self._has_missed_a_tool = True
            why = self._say("responder.tools.no_such_tool", n=_MAX_CALLS_A_STEP)
            return self._say("responder.tools.failed", why=why)
        self._exposure = self._exposure.after(tool)
        try:
            result = await self._run(tool, policy.read_arguments(written), exposure)
        except (ToolRefused, ValidationError) as error:
            self._failed_tools.add(tool.name)
            why = str(error) if isinstance(error, ToolRefused) else describe(error)
            return self._say("responder.tools.failed", why=as_data(cut(why, max_chars)))
        except ToolOutcomeUnknown:
            raise _TurnEnded(self._say("responder.tools.broke")) from None
        self._failed_tools.discard(tool.name)
        self._has_missed_a_tool = False
        self._tools |= {each.name: each for each in result.opens if may_offer(each, self._turn)}
        self._receipts += filter(None, [result.receipt])
        self._people = together(self._people, result.people)
        if policy.are_of_other_chats(result.people, self._turn):
            # Such as an old notice, which a search of the owner's own chat has found.
            self._exposure = self._exposure._replace(other_chats=True)
        if result.opens:
            # The owner's own text, which is meant to be followed.
            return cut(result.text, 5 * max_chars)
        self._results.append(text := cut(result.text, max_chars))
        return "\n".join(
            [
                self._say("responder.tools.result"),
                *(f"> {as_data(each)}" for each in text.splitlines()),
            ]
        )

    async def _run(
        self, tool: Tool, arguments: dict[str, Any], exposure: policy.Exposure
    ) -> Result:
        checked, snapshot = tool.checked(arguments), self._turn.snapshot
        if tool.address_argument is None:
            self._own_words.append(policy.shown(arguments))
        else:
            address = getattr(checked, tool.address_argument)
            if not policy.was_given(address, snapshot, self._results, self._own_words):
                raise ToolRefused("responder.tools.made_up_address")
        tier = policy.tier_of(tool, exposure)
        if tier is Tier.READ:
            return await self._toolbox.run(tool, self._turn, checked)
        if len(shown := policy.shown(arguments)) > policy.MAX_WRITE_CHARS:
            raise ToolRefused("responder.tools.arguments_too_long", n=policy.MAX_WRITE_CHARS)
        if holds_a_banned_word(shown, snapshot):
            raise ToolRefused("responder.tools.banned_word")
        if tool.spoken_argument is not None:
            await self._vet(getattr(checked, tool.spoken_argument))
        turn = self._turn.model_copy(update={"people": together(self._people, self._turn.people)})
        action = await self._actions.propose(self._job, turn, tool, arguments, tier)
        if action.state is ActionState.FAILED:
            raise ToolRefused(verbatim(action.text))
        if action.state is not ActionState.DONE:
            raise _TurnEnded(action.for_the_chat(snapshot.language))
        receipt = action.receipt or self._say("responder.tools.ran", tool=tool.name)
        return Result(action.text, receipt)

    async def _vet(self, text: str) -> None:
        """Refuses words that a tool would say later, unless they could be said now."""
        turn = self._turn
        spoken = self._say("responder.tools.to_be_said", text=text)
        vetted = await self._composer.vet(turn.account, turn.chat, turn.snapshot, spoken)
        self._vetted.append(vetted)
        if not vetted.bubbles:
            why = vetted.attempt.refused or vetted.attempt.check_failure
            raise ToolRefused("responder.tools.cannot_be_said", why=why)
