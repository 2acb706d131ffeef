"""Asks the endpoint for the names of chats that have spoken, one at a time and seldom."""

import asyncio
import contextlib
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from functools import partial

from sqlalchemy import bindparam, or_, select, update

from yanshi_channels.driving.base import FAILURES, Driver, log_failure
from yanshi_contracts.ingest.contacts import MAX_NAME_CHARS, NamesLearnt, NamesWanted
from yanshi_outbox.sending import rate_slots
from yanshi_outbox.sending.rate_slots import Lane
from yanshi_outbox.tables import chats
from yanshi_runtime.clock import Alarm
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import Outage
from yanshi_runtime.service.context import ServiceContext

_FRESH_FOR = timedelta(days=1)
_FRESH_AFTER_A_CHANGE = timedelta(minutes=10)
_UNPACED_GAP = timedelta(seconds=0.2)
_FAILURES_IN_A_ROW = 3
"""Then the fault is the endpoint's and not one chat's, and it gets a rest."""
_REST = timedelta(minutes=2)
_LOOK_AGAIN_AFTER = timedelta(minutes=1)
_MAX_MEMBERS = 2000

_c = chats.c
_CHAT = update(chats).where(_c.account == bindparam("a"), _c.chat == bindparam("c"))
_WANTING = select(_c.account).where(_c.look_up_at.is_not(None)).distinct()


class LookUps:
    def __init__(self, context: ServiceContext, drivers: Mapping[str, Driver]) -> None:
        self._context = context
        self._drivers = drivers
        self._alarm = Alarm(context.clock)
        self._busy: set[str] = set()
        self._failures = Counter[str]()

    def want(self, tx: Tx, events: Sequence[NamesWanted]) -> None:
        now = self._context.clock.now()
        tx.insert_new(chats, [{"account": each.account, "chat": each.chat} for each in events])
        stale = or_(_c.looked_up_at.is_(None), ~_c.looked_up_at.between(now - _FRESH_FOR, now))
        if heard := [{"a": e.account, "c": e.chat, "look_up_at": now} for e in events]:
            tx.execute(_CHAT.where(_c.look_up_at.is_(None), stale), heard)
        later = now + _FRESH_AFTER_A_CHANGE
        if changed := [
            {"a": e.account, "c": e.chat, "look_up_at": later} for e in events if e.changed
        ]:
            tx.execute(_CHAT.where(_c.look_up_at.is_(None)), changed)
        tx.after_commit(partial(self._alarm.set, now))

    async def run(self) -> None:
        """An endpoint that is slow to answer holds up no other account."""
        database = self._context.database
        self._busy.clear()
        async with asyncio.TaskGroup() as calls:
            while True:
                await self._alarm.wait(at_most=_LOOK_AGAIN_AFTER)
                for account in await self._wanting():
                    is_free = account in self._drivers and account not in self._busy
                    if is_free and (
                        chat := await database.write_when_up(partial(self._take, account))
                    ):
                        self._busy.add(account)
                        calls.create_task(self._look_up(account, chat))

    async def _wanting(self) -> list[str]:
        with contextlib.suppress(Outage):
            return [
                name for (name,) in await self._context.database.read(lambda tx: tx.rows(_WANTING))
            ]
        return []

    async def _look_up(self, account: str, chat: str) -> None:
        try:
            await self._learn(account, chat)
            self._failures[account] = 0
        except FAILURES as error:
            log_failure("look_up.failed", error, account=account)
            self._failures[account] += 1
        if self._failures[account] >= _FAILURES_IN_A_ROW:
            until = self._context.clock.now() + _REST
            await self._context.database.write_when_up(
                lambda tx: rate_slots.close(tx, account, Lane.LOOK_UPS, until)
            )
        self._busy.discard(account)
        self._alarm.set(self._context.clock.now())

    async def _learn(self, account: str, chat: str) -> None:
        found = await self._drivers[account].look_up(chat)
        if found is not None:
            members = [each for each in found[1] if len(each.id + each.name) < MAX_NAME_CHARS // 2]
            learnt = NamesLearnt(
                account=account, chat=found[0], members=tuple(members[:_MAX_MEMBERS])
            )
            await self._context.database.write_when_up(
                lambda tx: self._context.journal.emit(tx, [learnt])
            )

    def _take(self, account: str, tx: Tx) -> str | None:
        """A look-up that fails, or that a crash cuts short, is not made again for a day."""
        now, session = self._context.clock.now(), self._drivers[account].session
        free_at = rate_slots.next_free(tx, account, Lane.LOOK_UPS, now, _REST)
        waiting = select(_c.chat, _c.look_up_at).where(
            _c.account == account, _c.look_up_at.is_not(None)
        )
        first = tx.row(waiting.order_by(_c.look_up_at).limit(1))
        if first is None or session.state.offline or now < (session.state.stopped_until or now):
            return None
        is_from_before_a_step = first.look_up_at > now + _FRESH_AFTER_A_CHANGE
        due_at: datetime = free_at if is_from_before_a_step else max(free_at, first.look_up_at)
        if due_at > now:
            tx.after_commit(partial(self._alarm.set, due_at))
            return None
        gap = rate_slots.gap(Lane.LOOK_UPS) if session.account.pacing == "human" else _UNPACED_GAP
        rate_slots.close(tx, account, Lane.LOOK_UPS, now + gap)
        tx.execute(_CHAT, {"a": account, "c": first.chat, "look_up_at": None, "looked_up_at": now})
        return str(first.chat)
