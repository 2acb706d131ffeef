"""Sleeps until the next schedule is due, and opens its turn."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from functools import partial

from yanshi_contracts.judge.schedules import Plan
from yanshi_contracts.judge.turns import Script, Task
from yanshi_contracts.memory.promises import Promise, PromisesDue
from yanshi_contracts.outbox.sends import Bubble, FindHolds
from yanshi_judge.chats import store as chats
from yanshi_judge.chats.store import Chat, ChatKey
from yanshi_judge.messages import store as lines
from yanshi_judge.schedules import routines, times
from yanshi_judge.schedules import store as schedules
from yanshi_judge.schedules.calendar import Calendar, Calendars
from yanshi_judge.schedules.retries import Retries
from yanshi_judge.schedules.routines import LastActivity, ProactiveTurn
from yanshi_judge.schedules.store import ScheduleStore
from yanshi_judge.verdicts.guards import Guard
from yanshi_judge.windows.scheduler import (
    QueuedTurn,
    TurnScheduler,
    chats_with_queued_turn,
    was_queued,
)
from yanshi_runtime.channels import app_of
from yanshi_runtime.database.transaction import AnyRow, Tx
from yanshi_runtime.erasure.owner_chat import accounts_of
from yanshi_runtime.erasure.tombstones import Tombstones
from yanshi_runtime.errors import Outage
from yanshi_runtime.service.context import ServiceContext
from yanshi_runtime.settings.accounts import SANDBOX

TURNS_AT_ONCE = 20
"""For an account, and one for a chat. The rest stay in the table, so that replies get through."""
_WHEN_BUSY = timedelta(milliseconds=250)
_WHEN_PAUSED = timedelta(seconds=30)
_WHEN_HELD = timedelta(minutes=10)
"""A guard can end early, as when the settings change."""
_WHEN_OUTBOX_IS_DOWN = timedelta(seconds=2)
# Loop timers stop while a machine sleeps, and another replica may have made a schedule and died.
_LONGEST_SLEEP = {False: timedelta(minutes=1), True: timedelta(seconds=5)}


@dataclass(frozen=True)
class _Hold:
    """How the guards against a ban bear on an occurrence."""

    let_go_at: datetime
    """When it was first free to go, or will be."""
    until: datetime | None
    """The end of the guard that holds now."""


@dataclass(frozen=True)
class _Batch:
    account: str
    rows: Sequence[AnyRow]
    calendar: Calendar | None = None
    promises: Sequence[Promise] = ()
    holds: Mapping[str, _Hold] = field(default_factory=dict)
    """By schedule. One that no guard applies to has none."""


class ScheduleRunner:
    def __init__(
        self,
        context: ServiceContext,
        scheduler: TurnScheduler,
        timetable: ScheduleStore,
        calendars: Calendars,
        retries: Retries,
    ) -> None:
        self._context = context
        self._scheduler = scheduler
        self._timetable = timetable
        self._alarm = timetable.alarm
        self._calendars = calendars
        self._retries = retries

    async def run(self) -> None:
        database = self._context.database
        while True:
            if await database.read(self._retries.turns_over):
                await database.write(self._retries.follow_up)
            batches, next_at = await database.read(self._read_due)
            for batch in batches:
                try:
                    held = await self._with_holds(batch)
                except Outage:
                    await database.write(partial(self._put_off, batch))
                else:
                    await database.write(partial(self._fire, await self._with_facts(held)))
            if not batches:
                if self._timetable.has_commands:
                    await self._load_calendar()
                if next_at is not None:
                    self._alarm.set(next_at)
                await self._alarm.wait(at_most=_LONGEST_SLEEP[database.has_replicas])

    async def _load_calendar(self) -> None:
        """That takes a few tenths of a second, which the first countdown should not wait for."""
        with contextlib.suppress(Outage):
            await self._calendars.around(self._now(SANDBOX).year)

    def _read_due(self, tx: Tx) -> tuple[list[_Batch], datetime | None]:
        now, batches, look_again = self._context.clock.now(), [], []
        for account in self._context.settings.accounts:
            due_at = schedules.earliest(tx, account)
            if due_at is None:
                continue
            look_again.append(due_at if due_at > now else now + _WHEN_BUSY)
            if due_at <= now:
                busy = chats_with_queued_turn(tx, account)
                room = max(0, TURNS_AT_ONCE - len(busy))
                if rows := schedules.due(tx, account, now, but_for=busy, limit=room):
                    batches.append(_Batch(account, rows))
        return batches, min(look_again, default=None)

    async def _with_holds(self, batch: _Batch) -> _Batch:
        settings, now = self._context.settings, self._now(batch.account)
        guarded = [row for row in batch.rows if settings.is_guarded(*_key(row))]
        if not guarded:
            return batch
        asked = (now, *(_occurrence(row, now) for row in guarded))
        found = await self._context.bus.ask(FindHolds(account=batch.account, times=asked))
        free_at, *ends = found.ends
        until = free_at if free_at > now else None
        holds = {row.id: _Hold(end, until) for row, end in zip(guarded, ends, strict=True)}
        return replace(batch, holds=holds)

    def _put_off(self, batch: _Batch, tx: Tx) -> None:
        for row in batch.rows:
            schedules.move_on(tx, row, due_at=self._context.clock.now() + _WHEN_OUTBOX_IS_DOWN)

    async def _with_facts(self, batch: _Batch) -> _Batch:
        """What cannot be had now is asked for again at the watch's next look."""
        now = self._now(batch.account)
        if any(row.routine == routines.NUDGE for row in batch.rows):
            with contextlib.suppress(Outage):
                batch = replace(batch, calendar=await self._calendars.around(now.year))
        if asking := tuple(row.chat for row in batch.rows if row.routine == routines.SPEAK_FIRST):
            after = max(now - routines.PROMISE_LASTS, self._context.restored_at)
            request = PromisesDue(account=batch.account, chats=asking, after=after, until=now)
            with contextlib.suppress(Outage):
                batch = replace(batch, promises=(await self._context.bus.ask(request)).items)
        return batch

    def _fire(self, batch: _Batch, tx: Tx) -> None:
        tombstones, now = Tombstones.load(tx), self._now(batch.account)
        kept = [p for p in batch.promises if not tombstones.covers_any(batch.account, p.people)]
        batch, keys = replace(batch, promises=kept), {(batch.account, r.chat) for r in batch.rows}
        chats.lock_chats(tx, keys)
        states, busy = (
            chats.states_of(tx, keys, now),
            set(chats_with_queued_turn(tx, batch.account)),
        )
        for row in batch.rows:
            if row.chat not in busy and self._fire_one(tx, row, states[_key(row)], batch, now):
                busy.add(row.chat)

    def _fire_one(self, tx: Tx, row: AnyRow, chat: Chat, batch: _Batch, now: datetime) -> bool:
        """Whether it took its chat's floor."""
        plan, at = Plan.model_validate(row.plan), _occurrence(row, now)
        hold = batch.holds.get(row.id, _Hold(at, None))
        is_owners = bool(accounts_of(self._context.settings, _key(row)))
        barred = None if is_owners and plan.say else chat.pause
        if row.routine and times.is_within(chat.settings.quiet_hours, now):
            barred = barred or Guard.QUIET_HOURS
        if hold.until is not None:
            barred = barred or Guard.BAN_GUARD
        if at <= self._context.restored_at:
            barred = Guard.RESTORED
        elif now > times.give_up_at(plan.if_late, at, hold.let_go_at):
            barred = Guard.LATE
        elif barred and plan.if_late == "say":
            schedules.move_on(tx, row, due_at=_next_look(at, hold, now.astimezone(UTC)))
            return False
        if not self._move_on(tx, row, plan, at, barred, now):
            return False
        if row.routine:
            wanted = self._timetable.wanted(tx, (row.account, row.chat), chat.settings)
            if wanted.get(row.routine) != plan.cron:
                return False
        if row.routine in routines.WATCHES:
            return not barred and self._watch(tx, row, chat, batch, now)
        failures = _failures(row, at)
        if plan.max_unanswered and not barred and not failures:
            barred = _count_unanswered(tx, row, plan.max_unanswered, now)
        queued = QueuedTurn(report=row.routine)
        if row.routine is None:
            late = times.apology(at.astimezone(now.tzinfo), now) if plan.if_late == "say" else ""
            queued = _cue(row, plan, late, is_owners=is_owners)
        occasion = f"schedule:{row.id}/{failures}" if failures else f"schedule:{row.id}"
        run = self._scheduler.enqueue_turn(
            tx, _key(row), queued, occasion=occasion, at=at, barred=barred
        )
        if row.routine is None and not barred:
            schedules.note_turn(tx, row, run, at, failures)
        return not barred

    def _move_on(
        self, tx: Tx, row: AnyRow, plan: Plan, at: datetime, barred: Guard | None, now: datetime
    ) -> bool:
        """Leave this occurrence for the next, and tell the owner of one that is lost for good."""
        next_at = times.next_after(plan.cron, now) if plan.cron else None
        following = {"next_at": next_at, "due_at": next_at} if next_at else schedules.ENDED
        if not schedules.move_on(tx, row, **following, failures=0):
            return False
        awaits_retry = row.failures and row.run is None
        if awaits_retry and (barred or at != row.run_for):
            self._retries.tell_owner(tx, row, row.run_for)
        elif barred is Guard.LATE and plan.if_late == "say":
            self._retries.tell_owner(tx, row, at)
        return True

    def _watch(self, tx: Tx, row: AnyRow, chat: Chat, batch: _Batch, now: datetime) -> bool:
        key, settings = _key(row), chat.settings
        if row.chat in settings.blocked:
            return False
        heard_at, since = lines.last_times(tx, key)
        # What was said first since a backup is not in it, so it could be said again.
        if heard_at is None or since is None or heard_at <= self._context.restored_at:
            return False
        silence, openings = LastActivity(heard_at, since), list[ProactiveTurn]()
        is_today = row.fired_at and row.fired_at.astimezone(now.tzinfo).date() == now.date()
        today = row.turns if is_today else 0
        if row.routine == routines.NUDGE:
            if batch.calendar and routines.is_time_to_nudge(batch.calendar, silence, now):
                sticker = settings.nudge_sticker or lines.last_sticker(tx, key)
                stand_in = app_of(self._context.settings, row.account).sticker_stand_in
                openings = [routines.nudge(silence, sticker, stand_in)]
        elif today < settings.speak_first and not (
            row.fired_at and heard_at < row.fired_at <= since
        ):
            promises = [each for each in batch.promises if each.chat == row.chat]
            openings = routines.reasons_to_speak(settings, silence, promises, now)
        for each in openings:
            if not was_queued(tx, key, each.occasion, each.at):
                self._scheduler.enqueue_turn(tx, key, each.cue, occasion=each.occasion, at=each.at)
                schedules.note_fired(tx, row, now, today + 1)
                return True
        return False

    def _now(self, account: str) -> datetime:
        return self._context.settings.local_time(account, self._context.clock.now())


def _key(row: AnyRow) -> ChatKey:
    return row.account, row.chat


def _occurrence(row: AnyRow, now: datetime) -> datetime:
    cron, next_at = Plan.model_validate(row.plan).cron, row.next_at
    return times.latest(cron, next_at, now) if cron else next_at


def _failures(row: AnyRow, at: datetime) -> int:
    """How often the occurrence at `at` has been tried in vain."""
    return int(row.failures) if at == row.run_for else 0


def _next_look(at: datetime, hold: _Hold, now: datetime) -> datetime:
    """When to look again at a reminder that outwaits a pause or a guard."""
    if hold.until is not None:
        return min(hold.until, now + _WHEN_HELD)
    return now + max(_WHEN_PAUSED, (now - hold.let_go_at) / 10)


def _count_unanswered(tx: Tx, row: AnyRow, limit: int, now: datetime) -> Guard | None:
    heard_at, _ = lines.last_times(tx, _key(row))
    unanswered = 0 if heard_at and row.fired_at and heard_at > row.fired_at else row.turns
    if unanswered >= limit:
        return Guard.UNANSWERED
    schedules.note_fired(tx, row, now, unanswered + 1)
    return None


def _cue(row: AnyRow, plan: Plan, late: str, *, is_owners: bool) -> QueuedTurn:
    cause, people = f"The schedule {row.id} fell due.", tuple(row.people or ())
    if plan.compose is not None:
        instruction = f"{plan.compose}\n先说明：{late}" if late else plan.compose
        return QueuedTurn(
            task=Task(cause=cause, instruction=instruction, tag=plan.tag), people=people
        )
    bubbles = (Bubble(text=f"{plan.say}{late}"),)
    script = Script(cause=cause, bubbles=bubbles, licence="owner_chat" if is_owners else None)
    return QueuedTurn(script=script, people=people)
