"""One running service: the parts that it is wired to, and their life cycle."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from typing import TYPE_CHECKING, Any

from prometheus_client import Gauge
from pydantic import TypeAdapter
from sqlalchemy import Table, func, select
from starlette.types import ASGIApp

from yanshi_contracts.common.audit import BacklogReport
from yanshi_contracts.common.base import Service
from yanshi_contracts.common.erasure import Act, WordsWithdrawn
from yanshi_runtime.clock import LONG_AGO, Alarm, Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.jobs import Jobs, JobT
from yanshi_runtime.database.tables import journal
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.eraser import Eraser, Privacy
from yanshi_runtime.errors import Outage
from yanshi_runtime.messaging.bus import Bus
from yanshi_runtime.messaging.consumer import Consumer, EventT
from yanshi_runtime.messaging.journal import Journal
from yanshi_runtime.messaging.retries import SetAsideItems
from yanshi_runtime.messaging.set_aside import FailedEvents, count_retrying, set_aside_report
from yanshi_runtime.service.idle import wait_for_idle_loop
from yanshi_runtime.service.moments import (
    RESTORE_UNSETTLED,
    RESTORED,
    clear_moment,
    get_moment,
    set_moment,
)
from yanshi_runtime.service.restore import MAX_HORIZON_LEAD
from yanshi_runtime.service.tasks import cancel_all
from yanshi_runtime.settings.root import Settings
from yanshi_runtime.telemetry.logs import Log
from yanshi_runtime.telemetry.metrics import before_each_scrape

if TYPE_CHECKING:
    from fastapi import APIRouter

_MEASURE_WITHIN_S = 3
_DRAIN_WITHIN_S = 120
_CLOCKS_AGREE_WITHIN = timedelta(minutes=1)
_RESTORE_AHEAD_AT_MOST = MAX_HORIZON_LEAD + _CLOCKS_AGREE_WITHIN

log = Log("yanshi.service")
is_ready = Gauge("yanshi_ready", "1 while the service reaches NATS and its database.", ["service"])
backlog = Gauge("yanshi_backlog", "Events, windows and jobs that are not settled.", ["service"])
violated = Gauge("yanshi_audit_violations", "Violations that `/audit` lists.", ["service"])
journalled = Gauge("yanshi_journal_rows", "Batches of events not yet handled.", ["service"])


@dataclass(frozen=True, kw_only=True)
class Wiring:
    """What a service's `wire(context)` returns."""

    routes: Callable[[], "APIRouter"]
    """Imports and builds its part of the API, with paths from below `/api/v1`, on first use."""
    backlog: Callable[[Tx], BacklogReport]
    """Its backlog and violations. Scripts poll this, so it must be cheap."""
    privacy: Privacy
    """What its tables hold, from which erasure and retention follow."""
    after_erase: Callable[[], Awaitable[None]] | None = None
    """Finishes an erasure outside SQL. It may run more than once."""
    settle_restore: Callable[[Tx], None] | None = None
    """Ends the work that a backup held open, before anything else runs."""
    measure: Callable[[Tx], None] | None = None
    """Sets its own gauges, before each scrape."""
    open_routes: dict[str, ASGIApp] = field(default_factory=dict)
    """Path prefixes that check a secret of their own in place of the admin token."""


class ServiceContext:
    eraser: Eraser
    """It is set before any work starts."""

    def __init__(
        self, service: Service, settings: Settings, clock: Clock, bus: Bus, database: Database
    ) -> None:
        self.service = service
        self.settings = settings
        self.clock = clock
        self.bus = bus
        self.database = database
        self.journal = Journal(database, bus, clock)
        self._jobs: dict[str, Jobs[Any]] = {}
        self.retries = SetAsideItems(service, database, self.journal, self._jobs, self.handled)
        self._restored_at = LONG_AGO
        self._loops: list[Callable[[], Awaitable[None]]] = [self.journal.run]
        self._resources: list[AbstractAsyncContextManager[Any]] = []
        self._stops: list[Callable[[], Awaitable[None]]] = []

    @property
    def restored_at(self) -> datetime:
        """The last restore's time. Nothing dated or due up to it is acted on."""
        now = self.clock.now()
        if self._restored_at > now + _RESTORE_AHEAD_AT_MOST:
            # The clock has stepped back, and all that is new would seem older than the restore.
            self._restored_at = now - _CLOCKS_AGREE_WITHIN
        return self._restored_at

    def consume(
        self,
        kind: type[EventT],
        store: Callable[[Tx, list[EventT]], None],
        *,
        linger_s: float = 0,
        bulk: bool = False,
        sync_later: bool = False,
        gathers_floods: bool = False,
        never_set_aside: bool = False,
        before: Callable[[list[EventT]], Awaitable[None]] | None = None,
    ) -> None:
        """Store each batch in one transaction. Lingering suits what no reply waits for.

        With `never_set_aside`, an event whose `store` raises is tried again until it succeeds.
        A batch is stored only once `before` has returned for it.
        With `sync_later`, the jobs that a batch makes begin while it is on its way to the disk.
        With `gathers_floods`, a large batch is followed by a short wait for a larger one.
        """
        write = self.database.write_unsynced if sync_later else self.database.write

        async def handle(events: list[EventT]) -> None:
            if bulk:
                await wait_for_idle_loop()
            if before is not None:
                await before(events)
            await write(lambda tx: store(tx, events))

        self._consume(
            kind,
            handle,
            linger_s=linger_s,
            gathers_floods=gathers_floods,
            never_set_aside=never_set_aside,
        )

    def jobs(
        self,
        table: Table,
        *,
        limit: int,
        longest_wait: timedelta | None = None,
        may_reopen: bool = False,
    ) -> Jobs[Any]:
        self._jobs[table.name] = Jobs(
            self.database,
            self.clock,
            table,
            limit=limit,
            longest_wait=longest_wait,
            may_reopen=may_reopen,
        )
        return self._jobs[table.name]

    def work(
        self,
        jobs: Jobs[JobT],
        work: Callable[[JobT], Awaitable[None]],
        abandon: Callable[[Tx, JobT, str], None],
        *,
        grace_s: float = 3,
    ) -> None:
        self.background(partial(jobs.run, work, abandon))
        self._stops.append(partial(jobs.stop, grace_s=grace_s))

    def background(self, loop: Callable[[], Awaitable[None]]) -> None:
        """Run this for as long as the service does, and again if it fails."""
        self._loops.append(loop)

    def every(self, interval: timedelta, step: Callable[[], Awaitable[object]]) -> None:
        async def loop() -> None:
            alarm = Alarm(self.clock)
            while True:
                await step()
                await alarm.wait(at_most=interval)

        self.background(loop)

    def hold(self, resource: AbstractAsyncContextManager[Any]) -> None:
        """Enter this before the service starts, and leave it after the service has stopped."""
        self._resources.append(resource)

    def withdraw(self, tx: Tx, acts: Sequence[WordsWithdrawn]) -> None:
        """Begins these acts of privacy here, and has every service carry them out."""
        self.eraser.begin(acts, tx)
        self.journal.emit(tx, acts)

    async def ready(self) -> None:
        self.bus.connected()
        await self.database.ready()

    async def backlog_report(self, wiring: Wiring) -> BacklogReport:
        self.journal.hurry()
        return await self.database.read(partial(self._backlog_report, wiring))

    async def handled(self, *conditions: Any, timeout_s: float) -> None:
        """Wait until every consumer has handled the matching rows now in the journal."""
        last = await self.database.read(lambda tx: tx.scalar(select(func.max(journal.c.seq))))
        earlier = (journal.c.seq <= (last or 0), *conditions)
        try:
            async with asyncio.timeout(timeout_s):
                while await self.database.read(lambda tx: tx.count(journal, *earlier)):
                    self.journal.hurry()
                    await asyncio.sleep(0.05)
        except TimeoutError:
            raise Outage("runtime.service.not_caught_up") from None

    @asynccontextmanager
    async def running(self, wiring: Wiring) -> AsyncIterator[None]:
        self.eraser = Eraser(self.settings, self.clock, self.database, wiring.privacy)
        self._consume(WordsWithdrawn, partial(self._erase, wiring), never_set_aside=True)
        self.background(self.retries.retry_acts_of_privacy)
        self.every(timedelta(hours=1), self._retain)
        async with AsyncExitStack() as stack:
            if await self.database.write(partial(self._settle_restore, wiring)):
                await self.eraser.sweep()
                await self.database.scrub()
                await self.database.write(lambda tx: clear_moment(tx, RESTORE_UNSETTLED))
            for resource in self._resources:
                await stack.enter_async_context(resource)
            stack.enter_context(before_each_scrape(partial(self._measure, wiring)))
            tasks = [asyncio.create_task(self._keep_running(loop)) for loop in self._loops]
            try:
                yield
            finally:
                await asyncio.gather(*(stop() for stop in self._stops))
                await cancel_all(tasks)

    def _consume(
        self,
        kind: type[EventT],
        handle: Callable[[list[EventT]], Awaitable[None]],
        *,
        linger_s: float = 0,
        gathers_floods: bool = False,
        never_set_aside: bool,
    ) -> None:
        if self.service not in kind.consumers:
            raise TypeError(f"{kind.__name__} does not name {self.service} as a consumer")
        failed = FailedEvents(
            self.database, self.clock, kind.subject, never_set_aside=never_set_aside
        )
        consumer = Consumer(
            self.service,
            kind,
            handle,
            failed,
            linger_s=linger_s,
            gathers_floods=gathers_floods,
            synced=self.database.synced,
        )
        self.bus.subscribe(self.service, kind, consumer.receive)
        self.background(consumer.run)

    def _backlog_report(self, wiring: Wiring, tx: Tx) -> BacklogReport:
        own = wiring.backlog(tx)
        violations = [f"{self.service}: {v}" for v in (*own.violations, *set_aside_report(tx))]
        unsettled = own.backlog + tx.count(journal) + count_retrying(tx)
        return own.model_copy(update={"backlog": unsettled, "violations": tuple(violations)})

    async def _measure(self, wiring: Wiring) -> None:
        def read(tx: Tx) -> None:
            report = self._backlog_report(wiring, tx)
            backlog.labels(self.service).set(report.backlog)
            violated.labels(self.service).set(len(report.violations))
            journalled.labels(self.service).set(tx.count(journal))
            if wiring.measure is not None:
                wiring.measure(tx)

        try:
            async with asyncio.timeout(_MEASURE_WITHIN_S):
                await self.database.read(read)
                await self.ready()
        except (Outage, TimeoutError):
            is_ready.labels(self.service).set(0)
        else:
            is_ready.labels(self.service).set(1)

    async def _keep_running(self, loop: Callable[[], Awaitable[None]]) -> None:
        while True:
            try:
                return await loop()
            except Outage as error:
                log.warning("background.waiting", service=self.service, error=str(error))
            except Exception as error:
                log.bug("background.failed", error, service=self.service)
            await asyncio.sleep(1)

    async def _erase(self, wiring: Wiring, acts: list[WordsWithdrawn]) -> None:
        await self.database.write(partial(self.eraser.begin, acts))
        await self.eraser.sweep({act.person for act in acts})
        if not any(act.kind is Act.ERASURE for act in acts):
            return
        if wiring.after_erase is not None:
            await wiring.after_erase()
        # Events on their way out may still quote the person. A second try would also wait for
        # all that came since, so under lasting load only a long first try ever ends.
        await self.handled(journal.c.subject != WordsWithdrawn.subject, timeout_s=_DRAIN_WITHIN_S)
        await self.database.scrub()

    async def _retain(self) -> None:
        if days := self.settings.retention_days:
            await self.eraser.expire(self.clock.now() - timedelta(days=days))

    def _settle_restore(self, wiring: Wiring, tx: Tx) -> bool:
        self._restored_at, now = get_moment(tx, RESTORED) or LONG_AGO, self.clock.now()
        if self._restored_at > now + _RESTORE_AHEAD_AT_MOST:
            self._restored_at = now
            set_moment(tx, RESTORED, now)
        if get_moment(tx, RESTORE_UNSETTLED) is None:
            return False
        if wiring.settle_restore is not None:
            wiring.settle_restore(tx)
        # A restore journals the acts of privacy that its backup lacks. Nothing is served first.
        pending = select(journal.c.payload).where(journal.c.subject == WordsWithdrawn.subject)
        for (payload,) in tx.rows(pending):
            self.eraser.begin(TypeAdapter(list[WordsWithdrawn]).validate_json(payload), tx)
        return True
