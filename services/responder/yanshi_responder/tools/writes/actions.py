"""Writes. Each is on disk before it runs, runs at most once, and if risky waits for the owner."""

import hashlib
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Any

from yanshi_contracts.judge.owner.inbox import ReserveNumber
from yanshi_contracts.judge.turns import TurnGranted
from yanshi_contracts.responder.tools import ActionState, ConfirmationWanted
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
from yanshi_runtime.messaging.bus import Bus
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
    bus: Bus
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
        number = None if tier is Tier.WRITE else await self._reserve_number()
        if settled := await self.database.write_when_up(
            partial(self._record, job, proposal, number)
        ):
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

    def _record(
        self, job: TurnRow, proposal: Proposal, number: int | None, tx: Tx
    ) -> ActionResult | None:
        """Returns how the write stands, or None if it is now on record and must be run.

        A write with a `number` waits for the owner.
        """
        turn = proposal.turn
        is_erased = Tombstones.load(tx).covers_any(turn.account, turn.people, chat=turn.chat)
        if is_erased or not self.turns.write(tx, job, account=turn.account):
            return ActionResult(ActionState.EXPIRED)
        if earlier := self.store.find(tx, proposal.key):
            return earlier
        if number is None:
            self.store.add_running(tx, proposal)
            return None
        if self.store.count_waiting_in(tx, turn.account, turn.chat) >= MAX_WAITING_PER_CHAT:
            return ActionResult.because(
                ActionState.FAILED, "responder.tools.writes.too_many_waiting"
            )
        until = self.clock.now() + timedelta(seconds=self.settings.confirm_within_s)
        self.store.add_waiting(tx, proposal, number, until)
        wanted = ConfirmationWanted(
            number=number,
            account=turn.account,
            chat=turn.chat,
            run=turn.run,
            tool=proposal.tool.name,
            arguments=policy.shown(proposal.arguments),
            people=turn.people,
            at=self.clock.now(),
            expires_at=until,
        )
        self.journal.emit(tx, [wanted])
        return ActionResult(ActionState.WAITING)

    async def _reserve_number(self) -> int:
        above = await self.database.read(self.store.highest_without_item)
        return (await self.bus.ask(ReserveNumber(above=above), timeout_s=5)).number
