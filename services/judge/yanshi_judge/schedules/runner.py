"""Sleeps until the next schedule is due, and gathers what its turn needs."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial

from yanshi_contracts.memory.promises import PromisesDue
from yanshi_contracts.outbox.sends import FindGuardEnds
from yanshi_judge.schedules import routines
from yanshi_judge.schedules import store as schedules
from yanshi_judge.schedules.arming import RoutineArmer
from yanshi_judge.schedules.calendar import Calendars
from yanshi_judge.schedules.firing import Batch, Hold, ScheduleFirer, key_of, occurrence_of
from yanshi_judge.schedules.retries import Retries
from yanshi_judge.windows.store import chats_with_queued_turn
from yanshi_runtime.clock import Alarm, Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import Outage
from yanshi_runtime.messaging.bus import Bus
from yanshi_runtime.settings.accounts import SANDBOX
from yanshi_runtime.settings.root import Settings

TURNS_AT_ONCE = 20
"""For an account, and one for a chat. The rest stay in the table, so that replies get through."""
_WHEN_BUSY = timedelta(milliseconds=250)
_WHEN_OUTBOX_IS_DOWN = timedelta(seconds=2)
# Loop timers stop while a machine sleeps, and another replica may have made a schedule and died.
_LONGEST_SLEEP = {False: timedelta(minutes=1), True: timedelta(seconds=5)}


@dataclass(frozen=True)
class ScheduleRunner:
    settings: Settings
    clock: Clock
    database: Database
    bus: Bus
    restored_at: Callable[[], datetime]
    alarm: Alarm
    armer: RoutineArmer
    calendars: Calendars
    retries: Retries
    firer: ScheduleFirer

    async def run(self) -> None:
        database = self.database
        while True:
            if await database.read(self.retries.turns_over):
                await database.write(self.retries.follow_up)
            batches, next_at = await database.read(self._read_due)
            for batch in batches:
                try:
                    held = await self._with_holds(batch)
                except Outage:
                    await database.write(partial(self._put_off, batch))
                else:
                    await database.write(partial(self.firer.fire, await self._with_facts(held)))
            if not batches:
                if self.armer.has_commands:
                    await self._load_calendar()
                if next_at is not None:
                    self.alarm.set(next_at)
                await self.alarm.wait(at_most=_LONGEST_SLEEP[database.has_replicas])

    async def _load_calendar(self) -> None:
        """Loads the calendar now, so that the first countdown does not wait for it."""
        with contextlib.suppress(Outage):
            await self.calendars.around(self._now(SANDBOX).year)

    def _read_due(self, tx: Tx) -> tuple[list[Batch], datetime | None]:
        now, batches, look_again = self.clock.now(), [], []
        for account in self.settings.accounts:
            due_at = schedules.earliest(tx, account)
            if due_at is None:
                continue
            look_again.append(due_at if due_at > now else now + _WHEN_BUSY)
            if due_at <= now:
                busy = chats_with_queued_turn(tx, account)
                room = max(0, TURNS_AT_ONCE - len(busy))
                if rows := schedules.due(tx, account, now, but_for=busy, limit=room):
                    batches.append(Batch(account, rows))
        return batches, min(look_again, default=None)

    async def _with_holds(self, batch: Batch) -> Batch:
        settings, now = self.settings, self._now(batch.account)
        guarded = [row for row in batch.rows if settings.is_guarded(*key_of(row))]
        if not guarded:
            return batch
        asked = (now, *(occurrence_of(row, now) for row in guarded))
        found = await self.bus.ask(FindGuardEnds(account=batch.account, times=asked))
        free_at, *ends = found.ends
        until = free_at if free_at > now else None
        holds = {row.id: Hold(end, until) for row, end in zip(guarded, ends, strict=True)}
        return replace(batch, holds=holds)

    def _put_off(self, batch: Batch, tx: Tx) -> None:
        for row in batch.rows:
            schedules.move_on(tx, row, due_at=self.clock.now() + _WHEN_OUTBOX_IS_DOWN)

    async def _with_facts(self, batch: Batch) -> Batch:
        """Adds the calendar and promises. What cannot be had is asked for at the next look."""
        now = self._now(batch.account)
        if any(row.routine == routines.NUDGE for row in batch.rows):
            with contextlib.suppress(Outage):
                batch = replace(batch, calendar=await self.calendars.around(now.year))
        if asking := tuple(row.chat for row in batch.rows if row.routine == routines.SPEAK_FIRST):
            after = max(now - routines.PROMISE_LASTS, self.restored_at())
            request = PromisesDue(account=batch.account, chats=asking, after=after, until=now)
            with contextlib.suppress(Outage):
                batch = replace(batch, promises=(await self.bus.ask(request)).items)
        return batch

    def _now(self, account: str) -> datetime:
        return self.settings.local_time(account, self.clock.now())
