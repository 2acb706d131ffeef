"""Asks the endpoint for the names of chats that have spoken, one at a time and seldom."""

import asyncio
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from functools import partial

from sqlalchemy import bindparam, or_, select, update

from yanshi_contracts.contacts import MAX_NAME_CHARS, NamesLearnt, NamesWanted
from yanshi_outbox import lanes
from yanshi_outbox.drivers.base import FAILURES, Driver
from yanshi_outbox.lanes import Lane
from yanshi_outbox.tables import chats
from yanshi_runtime.clock import Alarm
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.node import Node

_FRESH_FOR = timedelta(days=1)
_FRESH_AFTER_A_CHANGE = timedelta(minutes=10)
_UNPACED_GAP = timedelta(seconds=0.2)
_AFTER_A_FAILURE = timedelta(minutes=2)
_LOOK_AGAIN_AFTER = timedelta(minutes=1)
_MAX_MEMBERS = 2000

_c = chats.c
_CHAT = update(chats).where(_c.account == bindparam("a"), _c.chat == bindparam("c"))
_WANTING = select(_c.account).where(_c.look_up_at.is_not(None)).distinct()


class LookUps:
    def __init__(self, node: Node, drivers: Mapping[str, Driver]) -> None:
        self._node = node
        self._drivers = drivers
        self._alarm = Alarm(node.clock)

    def want(self, tx: Tx, events: Sequence[NamesWanted]) -> None:
        now = self._node.clock.now()
        tx.insert_new(chats, [{"account": each.account, "chat": each.chat} for each in events])
        stale = or_(_c.looked_up_at.is_(None), _c.looked_up_at < now - _FRESH_FOR)
        if heard := [{"a": e.account, "c": e.chat, "look_up_at": now} for e in events]:
            tx.execute(_CHAT.where(_c.look_up_at.is_(None), stale), heard)
        later = now + _FRESH_AFTER_A_CHANGE
        if changed := [
            {"a": e.account, "c": e.chat, "look_up_at": later} for e in events if e.changed
        ]:
            tx.execute(_CHAT.where(_c.look_up_at.is_(None)), changed)
        tx.after_commit(partial(self._alarm.set, now))

    async def run(self) -> None:
        while True:
            await self._alarm.wait(at_most=_LOOK_AGAIN_AFTER)
            wanting = await self._node.database.read(lambda tx: tx.rows(_WANTING))
            await asyncio.gather(
                *(self._next(name) for (name,) in wanting if name in self._drivers)
            )

    async def _next(self, account: str) -> None:
        write = self._node.database.write
        if (chat := await write(lambda tx: self._take(tx, account))) is None:
            return
        try:
            found = await self._drivers[account].look_up(chat)
        except FAILURES:
            until = self._node.clock.now() + _AFTER_A_FAILURE
            await write(lambda tx: lanes.close(tx, account, Lane.LOOK_UPS, until))
            return
        if found is not None:
            members = [each for each in found[1] if len(each.id + each.name) < MAX_NAME_CHARS // 2]
            learnt = NamesLearnt(
                account=account, chat=found[0], members=tuple(members[:_MAX_MEMBERS])
            )
            await write(lambda tx: self._node.journal.emit(tx, [learnt]))

    def _take(self, tx: Tx, account: str) -> str | None:
        """A look-up that fails, or that a crash cuts short, is not made again for a day."""
        now, session = self._node.clock.now(), self._drivers[account].session
        free_at = lanes.next_free(tx, account, Lane.LOOK_UPS, now)
        waiting = select(_c.chat, _c.look_up_at).where(
            _c.account == account, _c.look_up_at.is_not(None)
        )
        first = tx.row(waiting.order_by(_c.look_up_at).limit(1))
        if first is None or session.state.offline or now < (session.state.stopped_until or now):
            return None
        due_at: datetime = max(free_at, first.look_up_at)
        if due_at > now:
            tx.after_commit(partial(self._alarm.set, due_at))
            return None
        gap = lanes.gap(Lane.LOOK_UPS) if session.account.pacing == "human" else _UNPACED_GAP
        lanes.close(tx, account, Lane.LOOK_UPS, now + gap)
        tx.execute(_CHAT, {"a": account, "c": first.chat, "look_up_at": None, "looked_up_at": now})
        tx.after_commit(partial(self._alarm.set, now + gap))
        return str(first.chat)
