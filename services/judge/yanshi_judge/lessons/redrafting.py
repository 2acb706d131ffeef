"""Has the twin draft again for a window that it once had. Nothing is stored or sent."""

from dataclasses import dataclass
from functools import partial
from uuid import uuid4

from yanshi_contracts.common.model_calls import TokensSpent, Usage
from yanshi_contracts.judge.chats import Mode
from yanshi_contracts.judge.trials import PastMoment, TryReply
from yanshi_contracts.judge.turns import Snapshot
from yanshi_judge.chats import store as chats
from yanshi_judge.chats import usage_store
from yanshi_judge.chats.store import ChatKey
from yanshi_judge.lessons import turn_store
from yanshi_judge.lessons.writing import heard_in
from yanshi_judge.messages import store as lines
from yanshi_judge.personas import store as personas
from yanshi_judge.snapshots import building, past
from yanshi_judge.snapshots.recalling import Recaller
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.messaging.bus import Bus
from yanshi_runtime.settings.root import Settings

_LINE_CHARS = 500
_WRITTEN_WITHIN_S = 45


@dataclass(frozen=True)
class Redrafter:
    settings: Settings
    clock: Clock
    database: Database
    bus: Bus
    recaller: Recaller

    async def snapshot_of(self, run: str) -> Snapshot | None:
        """Returns the run's moment under today's persona, less all that was withdrawn since.

        It has nothing that was said later, so not the owner's answer either. It is None where the
        lines are gone, or the chat is off or has spent its budget.
        """
        found = await self.database.read(partial(self._read_moment, run))
        if found is None:
            return None
        account, moment = found
        return await past.snapshot_of(
            moment,
            account,
            settings=self.settings,
            clock=self.clock,
            database=self.database,
            recaller=self.recaller,
        )

    async def draft(self, account: str, snapshot: Snapshot) -> str | None:
        """Returns a draft that only the owner will see, which therefore needs no check."""
        unchecked = snapshot.settings.model_copy(update={"check": False})
        asked = TryReply(
            account=account, snapshot=snapshot.model_copy(update={"settings": unchecked})
        )
        tried = await self.bus.ask(asked, timeout_s=_WRITTEN_WITHIN_S)
        await self.charge((account, snapshot.chat), tried.usage)
        return "\n".join(tried.bubbles) or None

    async def charge(self, key: ChatKey, usage: tuple[Usage, ...]) -> None:
        spent = TokensSpent(**chats.place(key), key=uuid4().hex, at=self.clock.now(), usage=usage)
        await self.database.write(lambda tx: usage_store.record(self.settings, tx, [spent]))

    def may_spend(self, tx: Tx, key: ChatKey) -> bool:
        now = self.clock.now()
        chat = chats.state_of(tx, key, now)
        today = usage_store.day_of(self.settings, key[0], now)
        return chat.settings.mode is not Mode.OFF and not chat.is_over_budget(today)

    def _read_moment(self, run: str, tx: Tx) -> tuple[str, PastMoment] | None:
        turn = turn_store.find(tx, run)
        if turn is None or not self.may_spend(tx, key := (turn.account, turn.chat)):
            return None
        settings, heard = chats.settings_of(tx, [key])[key], heard_in(tx, turn)
        persona = personas.named(tx, settings.persona or "")
        if persona is None or not heard:
            return None
        earlier = lines.up_to(tx, key, heard[0].seq - 1, building.RECENT_LINES)
        context = building.readable(earlier, settings.blocked)
        return turn.account, PastMoment(
            chat=turn.chat,
            in_group=any(row.in_group for row in heard),
            persona=persona,
            context=tuple(building.as_line(row, _LINE_CHARS) for row in context),
            window=tuple(building.as_line(row, _LINE_CHARS) for row in heard),
            examples_before=heard[0].at,
        )
