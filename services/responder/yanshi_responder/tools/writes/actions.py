"""Writes. Each is on disk before it runs, runs at most once, and if risky waits for the owner."""

import hashlib
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Any

from yanshi_contracts.common.words import say
from yanshi_contracts.judge.turns import TurnGranted
from yanshi_contracts.responder.tools import ActionState, MessageRequested
from yanshi_prompts.transcript import as_data
from yanshi_responder.tables import TurnRow
from yanshi_responder.tools import policy
from yanshi_responder.tools.base import Tier, Tool, ToolOutcomeUnknown, ToolRefused
from yanshi_responder.tools.toolbox import Toolbox
from yanshi_responder.tools.writes.result import ActionResult
from yanshi_responder.tools.writes.store import ActionStore, Proposal
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.jobs import Jobs
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import Tombstones
from yanshi_runtime.messaging.journal import Journal
from yanshi_runtime.settings.tools import Tools
from yanshi_runtime.text.incoming import cut

MAX_WAITING_PER_CHAT = 3


@dataclass(frozen=True)
class Actions:
    settings: Tools
    clock: Clock
    database: Database
    journal: Journal
    store: ActionStore
    turns: Jobs[TurnRow]
    toolbox: Toolbox

    async def propose(
        self, job: TurnRow, turn: TurnGranted, tool: Tool, arguments: dict[str, Any], tier: Tier
    ) -> ActionResult:
        """Records a write, and runs it unless it is risky or has run before."""
        named = "\n".join((turn.run, tool.name, policy.shown(arguments)))
        key = hashlib.blake2s(named.encode(), digest_size=12).hexdigest()
        proposal = Proposal(key, turn, tool, arguments)
        if settled := await self.database.write_when_up(partial(self._record, job, proposal, tier)):
            return settled
        result = await self.attempt(proposal)
        await self.database.write_when_up(partial(self.store.finish, key, result))
        return result

    async def attempt(self, proposal: Proposal) -> ActionResult:
        """Runs a write that is on record as running."""
        tool, max_chars = proposal.tool, self.settings.max_result_chars
        arguments = tool.checked(proposal.arguments)
        try:
            result = await self.toolbox.run(tool, proposal.turn, arguments, key=proposal.key)
        except ToolRefused as refusal:
            return ActionResult(ActionState.FAILED, cut(str(refusal), max_chars))
        except ToolOutcomeUnknown as error:
            return ActionResult(ActionState.UNKNOWN, str(error))
        return ActionResult(ActionState.DONE, cut(result.text, max_chars), result.receipt)

    def _record(self, job: TurnRow, proposal: Proposal, tier: Tier, tx: Tx) -> ActionResult | None:
        """Returns how the write stands, or None if it is now on record and must be run."""
        turn = proposal.turn
        is_erased = Tombstones.load(tx).covers_any(turn.account, turn.people, chat=turn.chat)
        if is_erased or not self.turns.write(tx, job, account=turn.account):
            return ActionResult(ActionState.EXPIRED)
        if earlier := self.store.find(tx, proposal.key):
            return earlier
        if tier is Tier.WRITE:
            self.store.add_running(tx, proposal)
            return None
        if self.store.count_waiting_in(tx, turn.account, turn.chat) >= MAX_WAITING_PER_CHAT:
            return ActionResult.because(
                ActionState.FAILED, "responder.tools.writes.too_many_waiting"
            )
        until = self.clock.now() + timedelta(seconds=self.settings.confirm_within_s)
        number = self.store.add_waiting(tx, proposal, until)
        self.journal.emit(tx, [self._question_for_owner(proposal, number)])
        return ActionResult(ActionState.WAITING)

    def _question_for_owner(self, proposal: Proposal, number: int) -> MessageRequested:
        turn, tool = proposal.turn, proposal.tool.name
        return MessageRequested(
            account=turn.account,
            occasion=f"confirm:{number}",
            at=self.clock.now(),
            people=turn.people,
            title=say("zh", "responder.tools.writes.to_owner.question", number=number, tool=tool),
            detail=say(
                "zh",
                "responder.tools.writes.to_owner.detail",
                chat=as_data(turn.chat),
                arguments=policy.shown(proposal.arguments),
                number=number,
            ),
        )
