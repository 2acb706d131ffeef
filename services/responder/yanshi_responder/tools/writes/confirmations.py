"""What follows the owner's word on a risky call, or their silence."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

from yanshi_contracts.common.model_calls import TokensSpent, usage_of
from yanshi_contracts.common.words import say
from yanshi_contracts.judge.turns import TurnGranted
from yanshi_contracts.responder.tools import (
    ActionDecided,
    ActionState,
    DecideAction,
    MessageRequested,
)
from yanshi_responder.replies import store as turns
from yanshi_responder.replies.bubbles import with_footnote
from yanshi_responder.replies.composed import Composed
from yanshi_responder.replies.composer import Composer
from yanshi_responder.tables import ActionRow
from yanshi_responder.tools.base import ToolOutcomeUnknown
from yanshi_responder.tools.toolbox import Toolbox
from yanshi_responder.tools.writes.actions import Actions
from yanshi_responder.tools.writes.report import report_in_words
from yanshi_responder.tools.writes.result import ActionResult
from yanshi_responder.tools.writes.store import ActionStore, Proposal, result_of
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.messaging.journal import Journal

_AFTER_THE_TURN = 1_000_000
"""Orders this reply's model calls after those of the turn itself."""
_TOLD_TO_THE_OWNER = (ActionState.DONE, ActionState.FAILED, ActionState.UNKNOWN)


@dataclass(frozen=True)
class Confirmations:
    owner_chats: Collection[tuple[str, str]]
    clock: Clock
    database: Database
    journal: Journal
    store: ActionStore
    actions: Actions
    toolbox: Toolbox
    composer: Composer

    async def decide(self, word: DecideAction) -> ActionDecided:
        decide = partial(self.store.decide, word.accounts, word.number, confirm=word.confirm)
        is_decided = await self.database.write(decide)
        if not is_decided:
            code = "responder.tools.writes.to_owner.unchanged"
        elif word.confirm:
            code = "responder.tools.writes.to_owner.confirmed"
        else:
            code = "responder.tools.writes.to_owner.denied"
        return ActionDecided(text=say("zh", code, number=word.number), is_decided=is_decided)

    async def settle(self, job: ActionRow) -> None:
        """Runs an action if it was confirmed, and tells its chat how it ended."""
        assert job.granted is not None, "an action keeps its turn for as long as it is a job"
        turn, result = TurnGranted.model_validate_json(job.granted), result_of(job)
        if result.state is ActionState.CONFIRMED:
            result = await self._run(job, turn)
        elif result.state is ActionState.RUNNING:
            result = ActionResult.because(ActionState.UNKNOWN, "responder.tools.writes.worker_died")
        elif result.state is ActionState.WAITING:
            result = ActionResult(ActionState.EXPIRED)
        if await self._write(job, result):
            composed = await report_in_words(self.composer, turn, job.tool, result)
            await self.database.write_when_up(partial(self._tell, job, turn, result, composed))

    async def _write(self, job: ActionRow, result: ActionResult) -> bool:
        return await self.database.write_when_up(partial(self.store.write, job, result))

    async def _run(self, job: ActionRow, turn: TurnGranted) -> ActionResult:
        try:
            tool = await self.toolbox.find(job.tool, job.opened_by, turn)
        except ToolOutcomeUnknown:
            tool = None
        if tool is None or not await self._write(job, ActionResult(ActionState.RUNNING)):
            return ActionResult.because(ActionState.FAILED, "responder.tools.writes.not_started")
        return await self.actions.attempt(Proposal(job.id, turn, tool, job.arguments or {}))

    def _tell(
        self, job: ActionRow, turn: TurnGranted, result: ActionResult, composed: Composed, tx: Tx
    ) -> None:
        if not self.store.release(tx, job):
            return
        snapshot, now, occasion = turn.snapshot, self.clock.now(), f"action:{job.seq}"
        plain = with_footnote((), result.for_the_chat(snapshot.language), snapshot.settings.label)
        title = ""
        if result.state in _TOLD_TO_THE_OWNER and (turn.account, turn.chat) not in self.owner_chats:
            title = say(
                "zh", f"responder.tools.writes.to_owner.{result.state}", number=job.item or job.seq
            )
        message = MessageRequested(
            account=turn.account,
            chat=turn.chat,
            at=now,
            occasion=occasion,
            people=turn.people,
            bubbles=composed.bubbles or plain,
            title=title,
            needs_owner=composed.needs_owner,
            promises_later=composed.promises_later and bool(composed.bubbles),
            run=turn.run,
            closes_item=job.item,
        )
        self.journal.emit(tx, [message])
        if composed.calls:
            turns.add_calls(tx, turn.run, _AFTER_THE_TURN + job.fence, composed.calls)
            usage = usage_of(composed.calls)
            spent = TokensSpent(
                account=turn.account, chat=turn.chat, at=now, key=occasion, usage=usage
            )
            self.journal.emit(tx, [spent])
