"""Who has the floor in each chat: gathers messages into windows, and opens one turn at a time."""

import hashlib
from collections.abc import Callable, Collection, Mapping
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from sqlalchemy import bindparam, func, insert, select, update

from yanshi_contracts.common.base import Contract
from yanshi_contracts.judge.chats import ChatSettings
from yanshi_contracts.judge.turns import Script, Task
from yanshi_judge.chats.store import ChatKey, lock_chats, settings_of
from yanshi_judge.tables import lines, runs
from yanshi_judge.tables import waiting as waiting_table
from yanshi_judge.verdicts.guards import MAX_AGE, Guard
from yanshi_judge.verdicts.outcomes import count_verdict, silence
from yanshi_judge.windows import store as waiting
from yanshi_judge.windows.planning import MAX_SKEW, Waiting, Window, plan
from yanshi_runtime.clock import Alarm
from yanshi_runtime.database.jobs import Jobs
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.service.context import ServiceContext

_SWEEP_AFTER = timedelta(seconds=3)

_OPEN = insert(runs)
_UNDER_WAY = select(runs.c.account, runs.c.chat).where(runs.c.outcome.is_(None))
_IN_TURN = _UNDER_WAY.where(runs.c.chat.in_(bindparam("chats")))
_ANY_UNDER_WAY = _UNDER_WAY.limit(1)
_ANY_OVERDUE = _UNDER_WAY.where(runs.c.expires_at < bindparam("now"))
_LAST_STORED = (
    select(func.max(runs.c.opened_at)),
    select(lines.c.archived_at).order_by(lines.c.seq.desc()).limit(1),
)
_CUED = (
    select(runs.c.chat)
    .where(runs.c.outcome.is_(None), runs.c.cued)
    .where(runs.c.account == bindparam("account"))
    .union(
        select(waiting_table.c.chat).where(
            waiting_table.c.cue.is_not(None),
            waiting_table.c.account == bindparam("account"),
        )
    )
)


class QueuedTurn(Contract):
    """One of fixed words, a task for the persona, and a report that is made when its turn comes."""

    script: Script | None = None
    task: Task | None = None
    judged: bool = False
    """The judge model decides whether the task is taken up."""
    report: str | None = None
    people: tuple[str, ...] = ()
    """Whose words it carries or answers. Erasing one of them calls it off."""
    is_answer: bool = False
    """It finishes answering a message, as the result of a confirmed tool call does."""

    @property
    def unprompted(self) -> bool:
        is_approved = self.script is not None and self.script.licence == "approved"
        return not (self.is_answer or is_approved)

    @property
    def cause(self) -> str:
        what = self.script or self.task
        return what.cause if what else f"The chat's {self.report} report fell due."


class TurnScheduler:
    def __init__(
        self, context: ServiceContext, jobs: Jobs[Any], rewind: Callable[[Tx, datetime], None]
    ) -> None:
        """`rewind` is called when the clock is seen to have stepped back."""
        self._context = context
        self._jobs = jobs
        self._rewind = rewind
        self._last_seen: datetime | None = None
        self._alarm = Alarm(context.clock)
        self._due: dict[ChatKey, datetime] = {}
        """When to look at a chat again. The sweep covers what a restart makes this forget."""

    def admit(
        self,
        tx: Tx,
        settings: Mapping[ChatKey, ChatSettings],
        arrivals: Mapping[ChatKey, list[Waiting]],
    ) -> None:
        """The caller holds these chats' locks."""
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
        """Have words said in a turn of their own, when the chat is free. Returns that run's id.

        They are said once for each `occasion` and `at`, however often this is called. With
        `barred`, the run only records why they were not.
        """
        run, now = run_id(key, occasion, at), self._context.clock.now()
        lock_chats(tx, [key])
        stored = waiting.in_chats(tx, [key])
        is_waiting = any(each.id == run for each in stored.get(key, ()))
        if not is_waiting and not tx.count(runs, runs.c.id == run):
            arrival = Waiting(
                run,
                now,
                now,
                now,
                False,
                run,
                barred,
                cue=queued.model_dump(mode="json"),
            )
            self._advance(tx, settings_of(tx, [key]), stored, {key: [arrival]})
        return run

    def advance(self, tx: Tx, keys: Collection[ChatKey]) -> None:
        """Close the windows that are due. Call it whenever a chat's turn has ended."""
        lock_chats(tx, keys)
        if stored := waiting.in_chats(tx, keys):
            self._advance(tx, settings_of(tx, stored), stored, {})

    def end_turns(self, tx: Tx, *conditions: Any, guard: Guard, outcome: str) -> None:
        """End the matching runs that are under way, whoever is working on them."""
        ending = update(runs).where(runs.c.outcome.is_(None), *conditions)
        ending = ending.values(self._jobs.revoked()).returning(runs.c.account)
        for (account,) in tx.rows(ending.where(runs.c.verdict.is_(None)).values(silence(guard))):
            count_verdict(tx, account, silence(guard))
        tx.execute(ending.values(outcome=outcome))

    async def run(self) -> None:
        database = self._context.database
        swept_at = next_sweep = self._context.clock.now()
        while True:
            now = self._context.clock.now()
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
            await self._alarm.wait(at_most=wake_at - self._context.clock.now())

    def _sweep(self, now: datetime, tx: Tx) -> tuple[set[ChatKey], bool]:
        """The chats with an open window, and whether any turn is under way."""
        self._watch_the_clock(tx)
        if tx.row(_ANY_OVERDUE, now=now):
            self.end_turns(tx, runs.c.expires_at < now, guard=Guard.STALE, outcome="expired")
        return waiting.chats(tx), tx.row(_ANY_UNDER_WAY) is not None

    def _watch_the_clock(self, tx: Tx) -> None:
        now = self._context.clock.now()
        last_seen = self._last_seen or max(filter(None, map(tx.scalar, _LAST_STORED)), default=now)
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
        now = self._context.clock.now()
        in_turn = set(map(tuple, tx.rows(_IN_TURN, chats=[chat for _, chat in settings])))
        new_runs: list[dict[str, Any]] = []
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
                restored_at=self._context.restored_at,
            )
            new_runs += [_run_row(key, window, now) for window in decided.windows]
            covered = {message.id for window in decided.windows for message in window.messages}
            still_waiting += [(key, message) for message in arrived if message.id not in covered]
            done_waiting += [(key, message) for message in earlier if message.id in covered]
            if decided.look_again_at is not None:
                look_again[key] = decided.look_again_at
        waiting.add(tx, still_waiting)
        waiting.remove(tx, done_waiting)
        self._open(tx, new_runs)
        if look_again:
            tx.after_commit(partial(self._remember, look_again))

    def _open(self, tx: Tx, new_runs: list[dict[str, Any]]) -> None:
        if not new_runs:
            return
        tx.execute(_OPEN, new_runs)
        for run in new_runs:
            if run["verdict"] is None:
                self._jobs.wake(tx)
            else:
                count_verdict(tx, run["account"], run)

    def _remember(self, look_again: dict[ChatKey, datetime]) -> None:
        self._due |= look_again
        self._alarm.set(min(look_again.values()))


def was_queued(tx: Tx, key: ChatKey, occasion: str, at: datetime) -> bool:
    return bool(tx.count(runs, runs.c.id == run_id(key, occasion, at)))


def chats_with_queued_turn(tx: Tx, account: str) -> list[str]:
    """Those in which a cue waits for the floor, or has it."""
    return [chat for (chat,) in tx.rows(_CUED, account=account)]


def run_id(key: ChatKey, opener: str, at: datetime) -> str:
    """`opener` is unique in its chat: the first message's id, or a schedule's own key."""
    digest = hashlib.blake2s("\n".join((*key, opener)).encode(), digest_size=7).hexdigest()
    # The time comes first, so that new ids land together at the end of an index.
    return f"{int(at.timestamp()):08x}{digest}"


def _run_row(key: ChatKey, window: Window, now: datetime) -> dict[str, Any]:
    first = window.messages[0]
    queued = first.cue if window.guard is None else None
    lapsed = (
        QueuedTurn.model_validate(first.cue).cause.rstrip(".") if first.cue and not queued else ""
    )
    turn = {"verdict": None, "guard": None, "reason": "", "outcome": None}
    return {
        "id": first.id if first.cue else run_id(key, first.id, first.archived_at),
        "account": key[0],
        "chat": key[1],
        "messages": [message.id for message in window.messages if not message.cue],
        "trace": next((each for each in window.messages if each.addressed), first).trace,
        "opened_at": first.archived_at,
        "expires_at": min(now, max(message.at for message in window.messages)) + MAX_AGE,
        "has_snapshot": False,
        "command": first.command,
        "cued": first.cue is not None,
        "cue": queued,
        "people": queued and queued["people"],
        "due_at": now if window.guard is None else None,
        **(turn if window.guard is None else silence(window.guard, lapsed)),
    }
