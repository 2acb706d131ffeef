"""Holds each account's socket or long poll, in one replica, and hands its frames to ingest."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from datetime import timedelta

from yanshi_channels.driving.base import (
    FAILURES,
    Driver,
    LoggedOut,
    Refused,
    failure_reason,
    log_failure,
)
from yanshi_channels.driving.login import Offline
from yanshi_outbox.accounts import store
from yanshi_outbox.accounts.frames import JournalSink
from yanshi_outbox.accounts.health import Health, connection_drops
from yanshi_outbox.accounts.logins import Logins
from yanshi_outbox.tables import SocketRow
from yanshi_runtime.clock import Alarm, Clock
from yanshi_runtime.database.base import LEASE, Database
from yanshi_runtime.database.jobs import Jobs
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.messaging.journal import Journal
from yanshi_runtime.service.tasks import cancel_all

_WAITS_S = (0.2, 1, 2, 2, 5, 5, 10, 30)
"""Before each new try. After the last of these, the account counts as offline."""
_STEADY_AFTER_S = 30
_AFTER_LOGOUT = timedelta(hours=1)


class Sockets:
    """Keeps a connection open for each of these drivers, and opens it again when it drops."""

    def __init__(
        self,
        *,
        database: Database,
        clock: Clock,
        journal: Journal,
        jobs: Jobs[SocketRow],
        logins: Logins,
        drivers: Mapping[str, Driver],
        health: Health,
        until_frames_stored: Callable[[], Awaitable[None]],
    ) -> None:
        self._database = database
        self._clock = clock
        self._journal = journal
        self._jobs = jobs
        self._logins = logins
        self._drivers = drivers
        self._health = health
        self._until_frames_stored = until_frames_stored

    async def run(self) -> None:
        await self._jobs.run(self._hold, self._abandon)

    async def __aenter__(self) -> None:
        now = self._clock.now()
        await self._database.write(lambda tx: store.make_sockets_due(tx, self._drivers, now))

    async def __aexit__(self, *_: object) -> None:
        await self._jobs.stop(grace_s=0)

    async def _hold(self, job: SocketRow) -> None:
        if job.id not in self._drivers:
            await self._database.write(lambda tx: self._jobs.release(tx, job))
            return
        await self._logins.refresh()
        sink = JournalSink(
            database=self._database,
            journal=self._journal,
            jobs=self._jobs,
            job=job,
            login=self._logins[job.id],
            health=self._health,
            until_frames_stored=self._until_frames_stored,
        )
        listening = asyncio.create_task(self._listen(self._drivers[job.id], sink))
        try:
            while not listening.done() and await sink.is_held():
                await asyncio.wait([listening], timeout=LEASE.total_seconds() / 4)
            if listening.done():
                listening.result()
        finally:
            await cancel_all([listening])

    async def _listen(self, driver: Driver, sink: JournalSink) -> None:
        name, failures = driver.login.name, 0
        while True:
            started = time.monotonic()
            try:
                with sink.trying():
                    await driver.listen(sink)
            except LoggedOut as error:
                await self._health.mark_offline(name, Offline.LOGGED_OUT, error.phrase)
                await Alarm(self._clock).wait(at_most=_AFTER_LOGOUT)
            except FAILURES as error:
                failures = 1 if time.monotonic() - started > _STEADY_AFTER_S else failures + 1
                log_failure("socket.dropped", error, account=name)
                connection_drops.labels(name).inc()
                if failures >= len(_WAITS_S) or isinstance(error, Refused):
                    await self._health.mark_offline(name, Offline.SOCKET, failure_reason(error))
                await asyncio.sleep(_WAITS_S[min(failures, len(_WAITS_S)) - 1])

    def _abandon(self, tx: Tx, job: SocketRow, error: str) -> None:
        self._jobs.release(tx, job, due_at=self._clock.now() + LEASE)
