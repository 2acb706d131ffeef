"""Opens the turns of schedules that are due, or passes them over."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta

from yanshi_contracts.common.words import phrase
from yanshi_contracts.judge.schedules import Plan
from yanshi_contracts.judge.turns import Script, SendPolicy, Task
from yanshi_contracts.memory.promises import Promise
from yanshi_contracts.outbox.sends import Bubble
from yanshi_judge.chats import store as chats
from yanshi_judge.chats.store import Chat, ChatKey
from yanshi_judge.messages import store as lines
from yanshi_judge.schedules import routines, times
from yanshi_judge.schedules import store as schedules
from yanshi_judge.schedules.arming import RoutineArmer
from yanshi_judge.schedules.calendar import Calendar
from yanshi_judge.schedules.retries import Retries
from yanshi_judge.schedules.routines import LastActivity, ProactiveTurn
from yanshi_judge.tables import ScheduleRow
from yanshi_judge.verdicts.guards import Guard
from yanshi_judge.windows.queued import QueuedTurn
from yanshi_judge.windows.scheduler import TurnScheduler, was_queued
from yanshi_judge.windows.store import chats_with_queued_turn
from yanshi_runtime.channels import app_of
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.owner_chat import accounts_of
from yanshi_runtime.erasure.tombstones import Tombstones
from yanshi_runtime.settings.root import Settings

_WHEN_PAUSED = timedelta(seconds=30)
_WHEN_HELD = timedelta(minutes=10)
"""A guard can end early, as when the settings change."""


@dataclass(frozen=True)
class Hold:
    """How the guards against a ban bear on an occurrence."""

    let_go_at: datetime
    """When it was first free to go, or will be."""
    until: datetime | None
    """The end of the guard that holds now."""


@dataclass(frozen=True)
class Batch:
    """An account's due schedules, with what other services said about them."""

    account: str
    rows: Sequence[ScheduleRow]
    calendar: Calendar | None = None
    promises: Sequence[Promise] = ()
    holds: Mapping[str, Hold] = field(default_factory=dict)
    """By schedule. One that no guard applies to has none."""


@dataclass(frozen=True)
class ScheduleFirer:
    settings: Settings
    clock: Clock
    restored_at: Callable[[], datetime]
    scheduler: TurnScheduler
    armer: RoutineArmer
    retries: Retries

    def fire(self, batch: Batch, tx: Tx) -> None:
        tombstones, now = Tombstones.load(tx), self._now(batch.account)
        kept = [p for p in batch.promises if not tombstones.covers_any(batch.account, p.people)]
        batch = replace(batch, promises=kept)
        keys = {key_of(row) for row in batch.rows}
        chats.lock_chats(tx, keys)
        states = chats.states_of(tx, keys, now)
        busy = set(chats_with_queued_turn(tx, batch.account))
        for row in batch.rows:
            if row.chat not in busy and self._fire_one(tx, row, states[key_of(row)], batch, now):
                busy.add(row.chat)

    def _fire_one(self, tx: Tx, row: ScheduleRow, chat: Chat, batch: Batch, now: datetime) -> bool:
        """Returns whether the schedule opened a turn."""
        plan, at = Plan.model_validate(row.plan), occurrence_of(row, now)
        hold = batch.holds.get(row.id, Hold(at, None))
        is_owners = bool(accounts_of(self.settings, key_of(row)))
        barred = None if is_owners and plan.say else chat.pause
        if row.routine and times.is_within(chat.settings.quiet_hours, now):
            barred = barred or Guard.QUIET_HOURS
        if hold.until is not None:
            barred = barred or Guard.BAN_GUARD
        if at <= self.restored_at():
            barred = Guard.RESTORED
        elif now > times.give_up_at(plan.if_late, at, hold.let_go_at):
            barred = Guard.LATE
        elif barred and plan.if_late == "say":
            schedules.move_on(tx, row, due_at=_next_look(at, hold, now.astimezone(UTC)))
            return False
        if not self._move_on(tx, row, plan, at, barred, now):
            return False
        if row.routine:
            wanted = self.armer.wanted(tx, (row.account, row.chat), chat.settings)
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
            queued = _turn_for(row, plan, late, is_owners=is_owners)
        occasion = f"schedule:{row.id}/{failures}" if failures else f"schedule:{row.id}"
        run = self.scheduler.enqueue_turn(
            tx, key_of(row), queued, occasion=occasion, at=at, barred=barred
        )
        if row.routine is None and not barred:
            schedules.note_turn(tx, row, run, at, failures)
        return not barred

    def _move_on(
        self,
        tx: Tx,
        row: ScheduleRow,
        plan: Plan,
        at: datetime,
        barred: Guard | None,
        now: datetime,
    ) -> bool:
        """Leaves this occurrence for the next, and tells the owner of one lost for good."""
        next_at = times.next_after(plan.cron, now) if plan.cron else None
        following = {"next_at": next_at, "due_at": next_at} if next_at else schedules.ENDED
        if not schedules.move_on(tx, row, **following, failures=0):
            return False
        awaits_retry = row.failures and row.run is None
        if awaits_retry and (barred or at != row.run_for):
            self.retries.tell_owner(tx, row, row.run_for or at)
        elif barred is Guard.LATE and plan.if_late == "say":
            self.retries.tell_owner(tx, row, at)
        return True

    def _watch(self, tx: Tx, row: ScheduleRow, chat: Chat, batch: Batch, now: datetime) -> bool:
        key, settings = key_of(row), chat.settings
        if row.chat in settings.blocked:
            return False
        heard_at, since = lines.last_times(tx, key)
        # What was said first since a backup is not in it, so it could be said again.
        if heard_at is None or since is None or heard_at <= self.restored_at():
            return False
        last, turns = LastActivity(heard_at, since), list[ProactiveTurn]()
        is_today = row.fired_at and row.fired_at.astimezone(now.tzinfo).date() == now.date()
        today = row.turns if is_today else 0
        if row.routine == routines.NUDGE:
            if batch.calendar and routines.is_time_to_nudge(batch.calendar, last, now):
                sticker = settings.nudge_sticker or lines.last_sticker(tx, key)
                stand_in = app_of(self.settings, row.account).sticker_stand_in
                turns = [routines.nudge(last, sticker, stand_in)]
        elif today < settings.speak_first and not (
            row.fired_at and heard_at < row.fired_at <= since
        ):
            promises = [each for each in batch.promises if each.chat == row.chat]
            turns = routines.reasons_to_speak(settings, last, promises, now)
        for each in turns:
            if not was_queued(tx, key, each.occasion, each.at):
                self.scheduler.enqueue_turn(tx, key, each.turn, occasion=each.occasion, at=each.at)
                schedules.note_fired(tx, row, now, today + 1)
                return True
        return False

    def _now(self, account: str) -> datetime:
        return self.settings.local_time(account, self.clock.now())


def key_of(row: ScheduleRow) -> ChatKey:
    return row.account, row.chat


def occurrence_of(row: ScheduleRow, now: datetime) -> datetime:
    cron, next_at = Plan.model_validate(row.plan).cron, row.next_at
    return times.latest(cron, next_at, now) if cron else next_at


def _failures(row: ScheduleRow, at: datetime) -> int:
    """Returns how often the occurrence at `at` has been tried in vain."""
    return row.failures if at == row.run_for else 0


def _next_look(at: datetime, hold: Hold, now: datetime) -> datetime:
    """Returns when to look again at a reminder that outwaits a pause or a guard."""
    if hold.until is not None:
        return min(hold.until, now + _WHEN_HELD)
    return now + max(_WHEN_PAUSED, (now - hold.let_go_at) / 10)


def _count_unanswered(tx: Tx, row: ScheduleRow, limit: int, now: datetime) -> Guard | None:
    heard_at, _ = lines.last_times(tx, key_of(row))
    unanswered = 0 if heard_at and row.fired_at and heard_at > row.fired_at else row.turns
    if unanswered >= limit:
        return Guard.UNANSWERED
    schedules.note_fired(tx, row, now, unanswered + 1)
    return None


def _turn_for(row: ScheduleRow, plan: Plan, late: str, *, is_owners: bool) -> QueuedTurn:
    cause, people = phrase("judge.schedules.cause.due", id=row.id), tuple(row.people or ())
    if plan.compose is not None:
        instruction = f"{plan.compose}\n先说明：{late}" if late else plan.compose
        return QueuedTurn(
            task=Task.because(cause, instruction=instruction, tag=plan.tag), people=people
        )
    bubbles = (Bubble(text=f"{plan.say}{late}"),)
    script = Script.because(
        cause, bubbles=bubbles, licence=SendPolicy.OWNER_CHAT if is_owners else None
    )
    return QueuedTurn(script=script, people=people)
