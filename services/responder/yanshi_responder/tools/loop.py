"""One turn's talk with the model, through a bounded number of rounds of tools."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any

from pydantic import ValidationError

from yanshi_contracts.common.model_calls import ModelCall
from yanshi_contracts.judge.turns import TurnGranted
from yanshi_contracts.outbox.sends import Bubble
from yanshi_contracts.responder.tools import ActionState
from yanshi_prompts.transcript import as_data
from yanshi_responder.gate import checks
from yanshi_responder.replies.bubbles import with_footnote
from yanshi_responder.replies.composer import Composed
from yanshi_responder.tools import policy
from yanshi_responder.tools.base import Broke, Call, Refused, Result, Tier, Tool
from yanshi_responder.tools.built_in.web import READ_PAGE
from yanshi_responder.tools.toolbox import Toolbox, may_offer
from yanshi_responder.tools.wording import WORDS
from yanshi_responder.tools.writes.actions import Actions
from yanshi_runtime.database.jobs import Job
from yanshi_runtime.erasure.tombstones import together
from yanshi_runtime.errors import describe
from yanshi_runtime.models.client import Answer, ModelClient
from yanshi_runtime.models.endpoint import Messages
from yanshi_runtime.service.context import ServiceContext
from yanshi_runtime.text.incoming import cut

_MAX_CALLS_A_STEP = 4


class _Over(Exception):
    """The turn ends here, with these words."""


class ToolLoop:
    """Stands where the composer expects the model."""

    def __init__(
        self,
        context: ServiceContext,
        model: ModelClient,
        toolbox: Toolbox,
        actions: Actions,
        job: Job,
        turn: TurnGranted,
    ) -> None:
        self._context, self._model, self._toolbox, self._actions = context, model, toolbox, actions
        self._job, self._turn = job, turn
        self._words = WORDS[turn.snapshot.language]
        self._tools = dict(toolbox.for_turn(turn))
        self._steps_left = context.settings.tools.max_steps
        self._endpoint: int | None = None
        self._exchange: list[dict[str, Any]] = []
        self._results: list[str] = []
        self._own_words: list[str] = []
        self._has_read_outside_text = False
        self._receipts: list[str] = []
        self._failures: set[str] = set()
        self._people: dict[str, datetime] = {}
        self._ending = ""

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
            self._endpoint = answer.endpoint
            try:
                step = await self._step(answer.proposal)
            except _Over as over:
                self._ending = str(over)
                return Answer(None, calls)
            self._exchange += step
            messages = [*calls[-1].messages, *step]

    def conclude(self, composed: Composed) -> Composed:
        """What was really done is said by code, whatever the model said or failed to say."""
        bubbles, notes = composed.bubbles, list(dict.fromkeys(self._receipts))
        if self._ending:
            bubbles = (Bubble(text=self._ending),)
        elif self._failures:
            notes.append(self._words.not_done)
        elif not self._exchange:
            is_false = any(policy.claims_to_have_saved(each.text) for each in bubbles)
            if not (is_false and self._turn.snapshot.window):
                return composed
            notes.append(self._words.not_saved)
        elif not (bubbles or notes):
            bubbles = (Bubble(text=self._words.could_not),)
        label = self._turn.snapshot.settings.label
        bubbles = with_footnote(bubbles, "\n".join(notes), label)
        return replace(composed, bubbles=bubbles, people=self._people)

    def _with_exchange(self, shorter_prompt: Callable[[], Messages]) -> Messages:
        return [*shorter_prompt(), *self._exchange]

    async def _step(self, proposal: dict[str, Any]) -> list[dict[str, Any]]:
        calls = proposal["tool_calls"]
        if self._steps_left == 0:
            raise _Over(self._words.could_not)
        self._steps_left -= 1
        # These calls were all proposed before any of their results was read.
        tools, is_steered = dict(self._tools), self._has_read_outside_text
        answers = []
        for number, call in enumerate(calls):
            if self._context.clock.now() > self._turn.expires_at:
                raise _Over(self._words.could_not)
            tool = tools.get(call["function"]["name"]) if number < _MAX_CALLS_A_STEP else None
            content = await self._answer(tool, call["function"]["arguments"], is_steered)
            answers.append({"role": "tool", "tool_call_id": call["id"], "content": content})
        if self._steps_left == 0:
            answers[-1]["content"] += self._words.last_step
        return [proposal, *answers]

    async def _answer(self, tool: Tool | None, written: str, is_steered: bool) -> str:
        max_chars = self._context.settings.tools.max_result_chars
        if tool is None:
            self._failures.add("")
            return (
                f"{self._words.failed}no such tool here, or over {_MAX_CALLS_A_STEP} calls at once"
            )
        self._has_read_outside_text |= not tool.is_trusted
        try:
            result = await self._run(tool, policy.read_arguments(written), is_steered)
        except (Refused, ValidationError) as error:
            self._failures.add(tool.name)
            why = str(error) if isinstance(error, Refused) else describe(error)
            return self._words.failed + as_data(cut(why, max_chars))
        except Broke:
            raise _Over(self._words.broke) from None
        self._failures -= {tool.name, ""}
        self._tools |= {each.name: each for each in result.opens if may_offer(each, self._turn)}
        self._receipts += filter(None, [result.receipt])
        self._people = together(self._people, result.people)
        if result.opens:
            # The owner's own text, which is meant to be followed.
            return cut(result.text, 5 * max_chars)
        self._results.append(text := cut(result.text, max_chars))
        return "\n".join(
            [self._words.result, *(f"> {as_data(each)}" for each in text.splitlines())]
        )

    async def _run(self, tool: Tool, arguments: dict[str, Any], is_steered: bool) -> Result:
        call, snapshot = (
            Call(self._context, self._turn, tool.checked(arguments)),
            self._turn.snapshot,
        )
        if tool is not READ_PAGE:
            self._own_words.append(policy.shown(arguments))
        elif not policy.was_given(call.arguments.url, snapshot, self._results, self._own_words):
            raise Refused("that address stands neither in the chat nor in a result")
        tier = policy.tier_of(tool, has_read_outside_text=is_steered)
        if tier is Tier.READ:
            return await self._toolbox.run(tool, call)
        if len(shown := policy.shown(arguments)) > policy.MAX_WRITE_CHARS:
            raise Refused(f"the arguments are over {policy.MAX_WRITE_CHARS} characters")
        if checks.holds_a_banned_word(shown, snapshot):
            raise Refused("the arguments hold a word that the owner has banned")
        turn = self._turn.model_copy(update={"people": together(self._people, self._turn.people)})
        ended = await self._actions.propose(self._job, turn, tool, arguments, tier)
        if ended.state is ActionState.FAILED:
            raise Refused(ended.result.text)
        if ended.state is not ActionState.DONE:
            raise _Over(ended.words(snapshot.language))
        if not ended.result.receipt:
            return replace(ended.result, receipt=self._words.ran.format(tool=tool.name))
        return ended.result
