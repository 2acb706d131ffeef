"""Gathers each chat's messages into windows, and opens one turn at a time."""

import hashlib
from collections.abc import Callable, Collection, Mapping
from datetime import datetime, timedelta
from functools import partial

from yanshi_contracts.judge.chats import ChatSettings
from yanshi_judge.chats.store import ChatKey, lock_chats, settings_of
from yanshi_judge.messages import store as lines
from yanshi_judge.runs import store as runs
from yanshi_judge.runs.results import silence, silence_of_turn
from yanshi_judge.runs.store import NewRun
from yanshi_judge.tables import RunRow
from yanshi_judge.verdicts.guards import MAX_AGE, Guard
from yanshi_judge.windows import store as waiting
from yanshi_judge.windows.planning import MAX_SKEW, Waiting, Window, plan
from yanshi_judge.windows.queued import QueuedTurn
from yanshi_runtime.clock import Alarm, Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.jobs import Jobs
from yanshi_runtime.database.transaction import Tx

_OWNERS_WORDS_WAIT = timedelta(hours=1)
"""How long they wait for pacing or a login, before they return to the inbox."""
_SWEEP_AFTER = timedelta(seconds=3)


class TurnScheduler:
    def __init__(
        self,
        database: Database,
        clock: Clock,
        jobs: Jobs[RunRow],
        restored_at: Callable[[], datetime],
        rewind: Callable[[Tx, datetime], None],
    ) -> None:
        """`rewind` is called when the clock is seen to have stepped back."""
        self._database = database
        self._clock = clock
        self._jobs = jobs
        self._restored_at = restored_at
        self._rewind = rewind
        self._last_seen: datetime | None = None
        self._alarm = Alarm(clock)
        self._due: dict[ChatKey, datetime] = {}
        """When to look at a chat again. The sweep covers what a restart makes this forget."""

    def admit(
        self,
        tx: Tx,
        settings: Mapping[ChatKey, ChatSettings],
        arrivals: Mapping[ChatKey, list[Waiting]],
    ) -> None:
        """Adds new messages to their chats' windows. The caller has locked those chats."""
        own = {key: settings[key] for key in arrivals}
        self._advance(tx, own, waiting.in_chats(tx, arrivals), arrivals)

    def enqueue_turn(
        self,
        tx: Tx,
        key: ChatKey,
        queued: QueuedTurn,
        *,
        occasion: str,
        at: datetime,
        barred: Guard | None = None,
    ) -> str:
        """Has words said in a turn of their own, when the chat is free. Returns that run's id.

        They are said once for each `occasion` and `at`, however often this is called. With
        `barred`, the run only records why they were not.
        """
        run, now = run_id(key, occasion, at), self._clock.now()
        lock_chats(tx, [key])
        stored = waiting.in_chats(tx, [key])
        is_waiting = any(each.id == run for each in stored.get(key, ()))
        if not is_waiting and not runs.exists(tx, run):
            arrival = Waiting(
                id=run,
                at=now,
                archived_at=now,
                waiting_since=now,
                addressed=False,
                trace=run,
                barred=barred,
                queued=queued,
            )
            self._advance(tx, settings_of(tx, [key]), stored, {key: [arrival]})
        return run

    def advance(self, tx: Tx, keys: Collection[ChatKey]) -> None:
        """Closes the windows that are due. Call it whenever a chat's turn has ended."""
        lock_chats(tx, keys)
        if stored := waiting.in_chats(tx, keys):
            self._advance(tx, settings_of(tx, stored), stored, {})

    async def run(self) -> None:
        database = self._database
        swept_at = next_sweep = self._clock.now()
        while True:
            now = self._clock.now()
            due = {key for key, at in self._due.items() if at <= now}
            for key in due:
                del self._due[key]
            if now < swept_at or now >= next_sweep:
                swept_at = now
                open_windows, in_turn = await database.write(partial(self._sweep, now))
                due |= open_windows
                next_sweep = now + database.rest(_SWEEP_AFTER, is_idle=not (due or in_turn))
            if due:
                await database.write(partial(self.advance, keys=due))
            wake_at = min([next_sweep, *self._due.values()])
            await self._alarm.wait(at_most=wake_at - self._clock.now())

    def _sweep(self, now: datetime, tx: Tx) -> tuple[set[ChatKey], bool]:
        """Returns the chats with an open window, and whether any turn is under way."""
        self._watch_the_clock(tx)
        runs.end_overdue(tx, self._jobs, now)
        return waiting.chats(tx), runs.any_under_way(tx)

    def _watch_the_clock(self, tx: Tx) -> None:
        now = self._clock.now()
        last_seen = self._last_seen
        if last_seen is None:
            stored = (runs.last_opened_at(tx), lines.last_archived_at(tx))
            last_seen = max(filter(None, stored), default=now)
        if now < last_seen - MAX_SKEW:
            self._rewind(tx, now)
        tx.after_commit(lambda: setattr(self, "_last_seen", now))

    def _advance(
        self,
        tx: Tx,
        settings: Mapping[ChatKey, ChatSettings],
        stored: Mapping[ChatKey, list[Waiting]],
        arrivals: Mapping[ChatKey, list[Waiting]],
    ) -> None:
        self._watch_the_clock(tx)
        now = self._clock.now()
        in_turn = runs.chats_in_turn(tx, settings)
        new_runs: list[NewRun] = []
        still_waiting: list[tuple[ChatKey, Waiting]] = []
        done_waiting: list[tuple[ChatKey, Waiting]] = []
        look_again: dict[ChatKey, datetime] = {}
        for key, chat_settings in settings.items():
            earlier, arrived = stored.get(key, []), arrivals.get(key, [])
            decided = plan(
                earlier + arrived,
                chat_settings,
                in_turn=key in in_turn,
                now=now,
                restored_at=self._restored_at(),
            )
            new_runs += [_new_run(key, window, now) for window in decided.windows]
            covered = {message.id for window in decided.windows for message in window.messages}
            still_waiting += [(key, message) for message in arrived if message.id not in covered]
            done_waiting += [(key, message) for message in earlier if message.id in covered]
            if decided.look_again_at is not None:
                look_again[key] = decided.look_again_at
        waiting.add(tx, still_waiting)
        waiting.remove(tx, done_waiting)
        runs.add(tx, new_runs, now)
        if any(run.judgement is None for run in new_runs):
            self._jobs.wake(tx)
        if look_again:
            tx.after_commit(partial(self._remember, look_again))

    def _remember(self, look_again: dict[ChatKey, datetime]) -> None:
        self._due |= look_again
        self._alarm.set(min(look_again.values()))


def was_queued(tx: Tx, key: ChatKey, occasion: str, at: datetime) -> bool:
    return runs.exists(tx, run_id(key, occasion, at))


def run_id(key: ChatKey, opener: str, at: datetime) -> str:
    """Returns a run's id. `opener` is unique in its chat: a message's id, or an occasion."""
    digest = hashlib.blake2s("\n".join((*key, opener)).encode(), digest_size=7).hexdigest()
    # The time comes first, so that new ids land together at the end of an index.
    return f"{int(at.timestamp()):08x}{digest}"


def _new_run(key: ChatKey, window: Window, now: datetime) -> NewRun:
    first, judgement = window.messages[0], None
    if window.guard and first.queued:
        judgement = silence_of_turn(window.guard, first.queued.cause)
    elif window.guard:
        judgement = silence(window.guard)
    return NewRun(
        id=first.id if first.queued else run_id(key, first.id, first.archived_at),
        key=key,
        messages=[message.id for message in window.messages if not message.queued],
        trace=next((each for each in window.messages if each.addressed), first).trace,
        opened_at=first.archived_at,
        expires_at=_expiry(window, now),
        command=first.command,
        queued=first.queued,
        judgement=judgement,
    )


def _expiry(window: Window, now: datetime) -> datetime:
    first = window.messages[0]
    if first.is_owners_word:
        return now + (_OWNERS_WORDS_WAIT if first.queued else MAX_AGE)
    return min(now, max(message.at for message in window.messages)) + MAX_AGE
