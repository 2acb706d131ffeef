"""Asks the endpoint for the names of chats that have spoken, one at a time and seldom."""

import asyncio
import contextlib
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import timedelta
from functools import partial

from yanshi_channels.driving.base import FAILURES, Driver, log_failure
from yanshi_contracts.ingest.contacts import MAX_NAME_CHARS, NamesLearnt, NamesWanted
from yanshi_outbox.accounts import look_up_store
from yanshi_outbox.sending import rate_slot_store
from yanshi_outbox.sending.rate_slot_store import RateSlot
from yanshi_runtime.clock import Alarm, Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import Outage
from yanshi_runtime.messaging.journal import Journal

_GAP_S = (5, 15)
_UNPACED_GAP = timedelta(seconds=0.2)
_FAILURES_IN_A_ROW = 3
"""Then the fault is the endpoint's and not one chat's, and it gets a rest."""
_REST = timedelta(minutes=2)
_LOOK_AGAIN_AFTER = timedelta(minutes=1)
_MAX_MEMBERS = 2000


class LookUps:
    """Works through each account's queue of look-ups, and tells ingest the names."""

    def __init__(
        self, *, database: Database, clock: Clock, journal: Journal, drivers: Mapping[str, Driver]
    ) -> None:
        self._database = database
        self._clock = clock
        self._journal = journal
        self._drivers = drivers
        self._alarm = Alarm(clock)
        self._busy: set[str] = set()
        self._failures = Counter[str]()

    def want(self, tx: Tx, events: Sequence[NamesWanted]) -> None:
        now = self._clock.now()
        look_up_store.enqueue(tx, events, now)
        tx.after_commit(partial(self._alarm.set, now))

    async def run(self) -> None:
        """Makes the look-ups as they fall due. A slow endpoint holds up no other account."""
        database = self._database
        self._busy.clear()
        async with asyncio.TaskGroup() as calls:
            while True:
                await self._alarm.wait(at_most=_LOOK_AGAIN_AFTER)
                for account in await self._accounts_with_a_queue():
                    is_free = account in self._drivers and account not in self._busy
                    if is_free and (
                        chat := await database.write_when_up(partial(self._take, account))
                    ):
                        self._busy.add(account)
                        calls.create_task(self._look_up(account, chat))

    async def _accounts_with_a_queue(self) -> list[str]:
        with contextlib.suppress(Outage):
            return await self._database.read(look_up_store.accounts_with_a_queue)
        return []

    async def _look_up(self, account: str, chat: str) -> None:
        try:
            await self._learn(account, chat)
            self._failures[account] = 0
        except FAILURES as error:
            log_failure("look_up.failed", error, account=account)
            self._failures[account] += 1
        if self._failures[account] >= _FAILURES_IN_A_ROW:
            until = self._clock.now() + _REST
            await self._database.write_when_up(
                lambda tx: rate_slot_store.close(tx, account, RateSlot.LOOK_UPS, until)
            )
        self._busy.discard(account)
        self._alarm.set(self._clock.now())

    async def _learn(self, account: str, chat: str) -> None:
        found = await self._drivers[account].look_up(chat)
        if found is not None:
            named, everyone = found
            members = [each for each in everyone if len(each.id + each.name) < MAX_NAME_CHARS // 2]
            learnt = NamesLearnt(account=account, chat=named, members=tuple(members[:_MAX_MEMBERS]))
            await self._database.write_when_up(lambda tx: self._journal.emit(tx, [learnt]))

    def _take(self, account: str, tx: Tx) -> str | None:
        """Takes the chat to look up now, if any. Even if that fails, it rests for a day."""
        now, login = self._clock.now(), self._drivers[account].login
        free_at = rate_slot_store.next_free(tx, account, RateSlot.LOOK_UPS, now, _REST)
        first = look_up_store.first_queued(tx, account)
        if first is None or login.state.offline or now < (login.state.stopped_until or now):
            return None
        is_from_before_a_step = first.look_up_at > now + look_up_store.FRESH_AFTER_A_CHANGE
        due_at = free_at if is_from_before_a_step else max(free_at, first.look_up_at)
        if due_at > now:
            tx.after_commit(partial(self._alarm.set, due_at))
            return None
        gap = rate_slot_store.gap(_GAP_S) if login.account.pacing == "human" else _UNPACED_GAP
        rate_slot_store.close(tx, account, RateSlot.LOOK_UPS, now + gap)
        look_up_store.mark_looked_up(tx, account, first.chat, now)
        return first.chat
