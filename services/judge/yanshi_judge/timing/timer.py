"""Sleeps until the next schedule is due, and opens its turn."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial

from yanshi_contracts.groups import Promise, PromisesDue
from yanshi_contracts.schedules import Plan
from yanshi_contracts.sends import Bubble
from yanshi_contracts.turns import Script, Task
from yanshi_judge import chats, lines
from yanshi_judge.chats import Chat, ChatKey
from yanshi_judge.floor import Cue, Floor, cued_chats, was_cued
from yanshi_judge.guards import Guard
from yanshi_judge.timing import routines, schedules, times
from yanshi_judge.timing.calendar import Calendar, Calendars
from yanshi_judge.timing.routines import Opening, Silence
from yanshi_judge.timing.schedules import Timetable
from yanshi_runtime.database.transaction import AnyRow, Tx
from yanshi_runtime.erasure import Tombstones
from yanshi_runtime.errors import Outage
from yanshi_runtime.node import Node
from yanshi_runtime.owner_chat import accounts_of
from yanshi_runtime.settings.accounts import SANDBOX

TURNS_AT_ONCE = 20
"""For an account, and one for a chat. The rest stay in the table, so that replies get through."""
_WHEN_BUSY = timedelta(milliseconds=250)
_WHEN_PAUSED = timedelta(seconds=30)
# Loop timers stop while a machine sleeps, and another replica may have made a schedule and died.
_LONGEST_SLEEP = {False: timedelta(minutes=1), True: timedelta(seconds=5)}


@dataclass(frozen=True)
class _Batch:
    account: str
    rows: Sequence[AnyRow]
    calendar: Calendar | None = None
    promises: Sequence[Promise] = ()


class Timer:
    def __init__(
        self, node: Node, floor: Floor, timetable: Timetable, calendars: Calendars
    ) -> None:
        self._node = node
        self._floor = floor
        self._timetable = timetable
        self._alarm = timetable.alarm
        self._calendars = calendars

    async def run(self) -> None:
        database = self._node.database
        while True:
            batches, next_at = await database.read(self._read_due)
            for batch in batches:
                await database.write(partial(self._fire, await self._with_facts(batch)))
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
        now, batches, look_again = self._node.clock.now(), [], []
        for account in self._node.settings.accounts:
            due_at = schedules.earliest(tx, account)
            if due_at is None:
                continue
            look_again.append(due_at if due_at > now else now + _WHEN_BUSY)
            if due_at <= now:
                busy = cued_chats(tx, account)
                room = max(0, TURNS_AT_ONCE - len(busy))
                if rows := schedules.due(tx, account, now, but_for=busy, limit=room):
                    batches.append(_Batch(account, rows))
        return batches, min(look_again, default=None)

    async def _with_facts(self, batch: _Batch) -> _Batch:
        """What cannot be had now is asked for again at the watch's next look."""
        now = self._now(batch.account)
        if any(row.routine == routines.NUDGE for row in batch.rows):
            with contextlib.suppress(Outage):
                batch = replace(batch, calendar=await self._calendars.around(now.year))
        if asking := tuple(row.chat for row in batch.rows if row.routine == routines.SPEAK_FIRST):
            after = max(now - routines.PROMISE_LASTS, self._node.restored_at)
            request = PromisesDue(account=batch.account, chats=asking, after=after, until=now)
            with contextlib.suppress(Outage):
                batch = replace(batch, promises=(await self._node.bus.ask(request)).items)
        return batch

    def _fire(self, batch: _Batch, tx: Tx) -> None:
        tombstones, now = Tombstones.load(tx), self._now(batch.account)
        kept = [p for p in batch.promises if not tombstones.covers_any(batch.account, p.people)]
        batch, keys = replace(batch, promises=kept), {(batch.account, r.chat) for r in batch.rows}
        chats.lock_chats(tx, keys)
        states, busy = chats.states_of(tx, keys, now), set(cued_chats(tx, batch.account))
        for row in batch.rows:
            if row.chat not in busy and self._fire_one(tx, row, states[_key(row)], batch, now):
                busy.add(row.chat)

    def _fire_one(self, tx: Tx, row: AnyRow, chat: Chat, batch: _Batch, now: datetime) -> bool:
        """Whether it took its chat's floor."""
        plan = Plan.model_validate(row.plan)
        at = times.latest(plan.cron, row.next_at, now) if plan.cron else row.next_at
        is_owners = bool(accounts_of(self._node.settings, _key(row)))
        barred = None if is_owners and plan.say else chat.pause
        if row.routine and times.is_within(chat.settings.quiet_hours, now):
            barred = barred or Guard.QUIET_HOURS
        if at <= self._node.restored_at:
            barred = Guard.RESTORED
        elif now - at > times.GIVE_UP_AFTER[plan.if_late]:
            barred = Guard.LATE
        elif barred and plan.if_late == "say":
            # A reminder outwaits a pause.
            schedules.move_on(tx, row, due_at=now + max(_WHEN_PAUSED, (now - at) / 10))
            return False
        next_at = times.next_after(plan.cron, now) if plan.cron else None
        following = {"next_at": next_at, "due_at": next_at} if next_at else schedules.ENDED
        if not schedules.move_on(tx, row, **following):
            return False
        if row.routine and routines.wanted(row.chat, chat.settings).get(row.routine) != plan.cron:
            return False
        if row.routine in routines.WATCHES:
            return not barred and self._watch(tx, row, chat, batch, now)
        if plan.max_unanswered and not barred:
            barred = _count_unanswered(tx, row, plan.max_unanswered, now)
        cue = Cue(report=row.routine)
        if row.routine is None:
            late = times.apology(at.astimezone(now.tzinfo), now) if plan.if_late == "say" else ""
            cue = _cue(row, plan, late, is_owners=is_owners)
        self._floor.cue(tx, _key(row), cue, occasion=f"schedule:{row.id}", at=at, barred=barred)
        return not barred

    def _watch(self, tx: Tx, row: AnyRow, chat: Chat, batch: _Batch, now: datetime) -> bool:
        key, settings = _key(row), chat.settings
        if row.chat in settings.blocked:
            return False
        heard_at, since = lines.last_times(tx, key)
        # What was said first since a backup is not in it, so it could be said again.
        if heard_at is None or since is None or heard_at <= self._node.restored_at:
            return False
        silence, openings = Silence(heard_at, since), list[Opening]()
        is_today = row.fired_at and row.fired_at.astimezone(now.tzinfo).date() == now.date()
        today = row.turns if is_today else 0
        if row.routine == routines.NUDGE:
            if batch.calendar and routines.is_time_to_nudge(batch.calendar, silence, now):
                sticker = settings.nudge_sticker or lines.last_sticker(tx, key)
                openings = [routines.nudge(silence, sticker)]
        elif today < settings.speak_first and not (
            row.fired_at and heard_at < row.fired_at <= since
        ):
            promises = [each for each in batch.promises if each.chat == row.chat]
            openings = routines.reasons_to_speak(settings, silence, promises, now)
        for each in openings:
            if not was_cued(tx, key, each.occasion, each.at):
                self._floor.cue(tx, key, each.cue, occasion=each.occasion, at=each.at)
                schedules.note_fired(tx, row, now, today + 1)
                return True
        return False

    def _now(self, account: str) -> datetime:
        return self._node.settings.local_time(account, self._node.clock.now())


def _key(row: AnyRow) -> ChatKey:
    return row.account, row.chat


def _count_unanswered(tx: Tx, row: AnyRow, limit: int, now: datetime) -> Guard | None:
    heard_at, _ = lines.last_times(tx, _key(row))
    unanswered = 0 if heard_at and row.fired_at and heard_at > row.fired_at else row.turns
    if unanswered >= limit:
        return Guard.UNANSWERED
    schedules.note_fired(tx, row, now, unanswered + 1)
    return None


def _cue(row: AnyRow, plan: Plan, late: str, *, is_owners: bool) -> Cue:
    cause, people = f"The schedule {row.id} fell due.", tuple(row.people or ())
    if plan.compose is not None:
        instruction = f"{plan.compose}\n先说明：{late}" if late else plan.compose
        return Cue(task=Task(cause=cause, instruction=instruction, tag=plan.tag), people=people)
    bubbles = (Bubble(text=f"{plan.say}{late}"),)
    script = Script(cause=cause, bubbles=bubbles, licence="owner_chat" if is_owners else None)
    return Cue(script=script, people=people)
