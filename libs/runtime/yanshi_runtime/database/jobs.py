"""Slow work: a worker leases a row for a few seconds at a time, and every write is fenced."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import Any, Generic, Protocol, TypeVar

from prometheus_client import Gauge
from sqlalchemy import Table, Text, bindparam, cast, func, or_, select, update

from yanshi_runtime.clock import Alarm, Clock
from yanshi_runtime.database.base import LEASE, Database
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import Outage, describe
from yanshi_runtime.messaging.set_aside import set_aside_item
from yanshi_runtime.service.tasks import cancel_all
from yanshi_runtime.telemetry.logs import Log


class Claimed(Protocol):
    """A row of a `Leased` table, as it was when it was claimed."""

    @property
    def id(self) -> str | int | None: ...

    @property
    def fence(self) -> int: ...


JobT = TypeVar("JobT", bound=Claimed)

_RENEW_AFTER = LEASE / 4

log = Log("yanshi.jobs")
running = Gauge("yanshi_jobs_running", "Jobs that this process holds a lease on.", ["table"])


class Jobs(Generic[JobT]):
    """The jobs of one `Leased` table. A row is a job for as long as it has a `due_at`."""

    def __init__(
        self,
        database: Database,
        clock: Clock,
        table: Table,
        *,
        limit: int,
        longest_wait: timedelta | None = None,
        may_reopen: bool = False,
    ) -> None:
        """Prepares the statements that claim and fence the table's rows.

        A job due past `longest_wait` was dated before the clock stepped back, and runs now.

        With `may_reopen`, a job that a bug ended may be run again. Otherwise its outcome is
        final.
        """
        self._database = database
        self._clock = clock
        self._table = table
        self._limit = limit
        self._may_reopen = may_reopen
        self._longest_wait = longest_wait
        self._swept_at = clock.now()
        self._alarm = Alarm(clock)
        self._running: dict[asyncio.Task[None], JobT] = {}
        self._saturated = False
        self._start_job: Callable[[JobT], asyncio.Task[None]] | None = None
        running.labels(table.name).set_function(lambda: len(self._running))

        c = table.c
        lease_end = database.now_ms + int(LEASE.total_seconds() * 1000)
        dated_before_a_step = c.lease_until_ms > lease_end + int(LEASE.total_seconds() * 1000)
        lease_is_over = or_(c.lease_until_ms < database.now_ms, dated_before_a_step)
        free = (
            select(c.id)
            .where(c.due_at <= bindparam("now"), lease_is_over)
            .order_by(c.due_at)
            .limit(bindparam("room"))
            .with_for_update(skip_locked=True)
        )
        self._claim_due = (
            update(table)
            .where(c.id.in_(free))
            .values(fence=c.fence + 1, lease_until_ms=lease_end)
            .returning(table)
        )
        self._fenced = update(table).where(
            c.id == bindparam("held_id"), c.fence == bindparam("held_fence")
        )
        self._renew = self._fenced.values(lease_until_ms=lease_end)
        self._any_due = select(c.id).where(c.due_at <= bindparam("now")).limit(1)
        self._next_due = select(func.min(c.due_at)).where(c.due_at > bindparam("now"))

    def wake(self, tx: Tx, due_at: datetime | None = None) -> None:
        """Say that a row was made due. One that is due now is claimed in this same transaction."""
        if due_at is None or due_at <= self._clock.now():
            tx.before_commit(self._claim)
        else:
            tx.after_commit(lambda: self._alarm.set(due_at))

    def write(self, tx: Tx, job: JobT, **values: Any) -> bool:
        """Change the job's row. False means the lease was lost: change nothing else."""
        result = tx.execute(self._fenced, {**values, "held_id": job.id, "held_fence": job.fence})
        return result.rowcount == 1

    def release(self, tx: Tx, job: JobT, *, due_at: datetime | None = None, **values: Any) -> bool:
        """Writes the job's row and gives up the lease. With a `due_at`, the job runs again."""
        held = self.write(tx, job, **values, due_at=due_at, lease_until_ms=0, fence=job.fence + 1)
        if held and due_at is not None:
            self.wake(tx, due_at)
        return held

    def run_again(self, tx: Tx, id: str) -> bool:
        """Make a job due now, for its owner's retry. False if it is gone, or ended for good."""
        c = self._table.c
        again = update(self._table).where(cast(c.id, Text) == id)
        if not self._may_reopen:
            again = again.where(c.due_at.is_not(None))
        self.wake(tx)
        return tx.execute(again.values(due_at=self._clock.now())).rowcount == 1

    def revoked(self) -> dict[str, Any]:
        """Returns the column values that end a job, whichever worker holds it."""
        return {"due_at": None, "lease_until_ms": 0, "fence": self._table.c.fence + 1}

    async def run(
        self, work: Callable[[JobT], Awaitable[None]], abandon: Callable[[Tx, JobT, str], None]
    ) -> None:
        """Claims due jobs and works on them, until it is cancelled.

        `work` ends in `release`. If it has a bug, `abandon` gives the job an outcome.
        """
        if not self._database.has_replicas:
            # Whoever held these leases was this file's last user, and is gone.
            c = self._table.c
            take_back = update(self._table).where(c.due_at.is_not(None)).values(lease_until_ms=0)
            await self._database.write_when_up(lambda tx: tx.execute(take_back))
        self._start_job = lambda job: asyncio.create_task(self._do(job, work, abandon))
        while True:
            is_idle = False
            with contextlib.suppress(Outage):
                held = list(self._running.values())
                is_idle = await self._database.write(partial(self._sweep, held))
            await self._alarm.wait(at_most=self._database.rest(_RENEW_AFTER, is_idle=is_idle))

    async def stop(self, *, grace_s: float) -> None:
        """Claim no more, let running jobs finish, and hand back those that take too long."""
        self._start_job = None
        if self._running:
            await asyncio.wait(self._running, timeout=grace_s)
        unfinished = dict(self._running)
        await cancel_all(unfinished)
        if unfinished:
            with contextlib.suppress(Outage):
                await self._database.write(
                    lambda tx: [
                        self.write(tx, job, lease_until_ms=0) for job in unfinished.values()
                    ]
                )

    def _sweep(self, held: list[JobT], tx: Tx) -> bool:
        """Renews leases and claims due jobs. Returns True if no job is due or running."""
        # Renewing comes first, so that after an outage a process does not take over from itself.
        self._renew_leases(tx, held)
        now = self._clock.now()
        tx.after_commit(lambda: setattr(self, "_swept_at", now))
        if due_at := tx.scalar(self._next_due, now=now):
            tx.after_commit(lambda: self._alarm.set(due_at))
            if self._longest_wait is not None:
                too_late = self._table.c.due_at > now + self._longest_wait + LEASE
                tx.execute(update(self._table).where(too_late).values(due_at=now))
        self.wake(tx)
        return not held and tx.row(self._any_due, now=self._clock.now()) is None

    def _renew_leases(self, tx: Tx, held: list[JobT]) -> None:
        if held:
            tx.execute(self._renew, [{"held_id": j.id, "held_fence": j.fence} for j in held])

    def _claim(self, tx: Tx) -> None:
        if self._start_job is not None:
            if abs(self._clock.now() - self._swept_at) > LEASE / 2:
                # The clock may have stepped, and a process must not take over from itself.
                self._renew_leases(tx, list(self._running.values()))
            room = max(0, self._limit - len(self._running))
            now = self._clock.now()
            jobs: Sequence[Any] = tx.rows(self._claim_due, now=now, room=room) if room else ()
            tx.after_commit(lambda: self._start(jobs, saturated=len(jobs) == room))

    def _start(self, jobs: Sequence[JobT], *, saturated: bool) -> None:
        self._saturated = saturated
        if jobs and self._start_job is not None:
            for job in jobs:
                task = self._start_job(job)
                self._running[task] = job
                task.add_done_callback(self._finished)
            self._alarm.set_in(_RENEW_AFTER)

    def _finished(self, task: asyncio.Task[None]) -> None:
        del self._running[task]
        if self._saturated:
            self._alarm.set_in(timedelta(milliseconds=20))

    async def _do(
        self,
        job: JobT,
        work: Callable[[JobT], Awaitable[None]],
        abandon: Callable[[Tx, JobT, str], None],
    ) -> None:
        def give_up(error: Exception, tx: Tx) -> None:
            set_aside_item(tx, self._table.name, str(job.id), error, self._clock.now())
            abandon(tx, job, describe(error))

        try:
            await work(job)
        except Outage as error:
            # The lease runs out, and the job is claimed again.
            log.warning("job.waiting", table=self._table.name, id=job.id, error=str(error))
        except Exception as error:
            await self._database.write_when_up(partial(give_up, error))
