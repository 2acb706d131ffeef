"""Holds each account's socket or long poll, in one replica, and hands its frames to ingest."""

import asyncio
import contextlib
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from functools import partial
from typing import Any

from sqlalchemy import select, update

from yanshi_channels.driving.base import FAILURES, Driver, LoggedOut, Refused, log_failure, why
from yanshi_channels.driving.session import Offline
from yanshi_contracts.outbox.endpoints import FrameHeard
from yanshi_outbox.accounts.health import Health
from yanshi_outbox.accounts.sessions import Session, Sessions
from yanshi_outbox.tables import sockets
from yanshi_runtime.clock import Alarm
from yanshi_runtime.database.base import LEASE
from yanshi_runtime.database.jobs import Job, Jobs
from yanshi_runtime.database.tables import journal
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import Outage
from yanshi_runtime.service.context import ServiceContext
from yanshi_runtime.service.tasks import cancel_all
from yanshi_runtime.text.incoming import clean

_WAITS_S = (0.2, 1, 2, 2, 5, 5, 10, 30)
"""Before each new try. After the last of these, the account counts as offline."""
_STEADY_AFTER_S = 30
_BACK_AFTER_S = 1
"""An endpoint may take a connection only to close it, so one must last this long to count."""
_AFTER_LOGOUT = timedelta(hours=1)
_ENDED_BY_A_CONNECTION = (Offline.SOCKET, Offline.LOGGED_OUT)
_MAX_FRAME_BYTES = 300_000
_INLINE_MEDIA = re.compile(r"(?<![A-Za-z0-9+/=])[A-Za-z0-9+/=]{20000,}")
_CONTROLS = re.compile("[\x01-\x08\x0b\x0c\x0e-\x1f]")
"""JSON allows none bare, and each would take six bytes of an event."""


class Sockets:
    def __init__(
        self,
        context: ServiceContext,
        sessions: Sessions,
        drivers: Mapping[str, Driver],
        health: Health,
    ) -> None:
        self._context = context
        self._sessions = sessions
        self._drivers = {name: driver for name, driver in drivers.items() if driver.listens}
        self._health = health
        self._jobs = context.jobs(sockets, limit=len(self._drivers), longest_wait=LEASE)
        # Not `context.work`: a send in flight at a stop may still need its socket.
        context.background(partial(self._jobs.run, self._hold, self._abandon))
        context.hold(self)

    async def __aenter__(self) -> None:
        def ensure(tx: Tx) -> None:
            tx.insert_new(sockets, [{"id": name, "cursor": ""} for name in self._drivers])
            ours = sockets.c.id.in_(list(self._drivers))
            tx.execute(update(sockets).where(ours).values(due_at=self._context.clock.now()))

        await self._context.database.write(ensure)

    async def __aexit__(self, *_: object) -> None:
        await self._jobs.stop(grace_s=0)

    async def _hold(self, job: Job) -> None:
        if job.id not in self._drivers:
            await self._context.database.write(lambda tx: self._jobs.release(tx, job))
            return
        await self._sessions.refresh()
        line = _Line(self._context, self._jobs, job, self._sessions[job.id], self._health)
        listening = asyncio.create_task(self._listen(self._drivers[job.id], line))
        try:
            while not listening.done() and await line.is_held():
                await asyncio.wait([listening], timeout=LEASE.total_seconds() / 4)
            if listening.done():
                listening.result()
        finally:
            await cancel_all([listening])

    async def _listen(self, driver: Driver, line: "_Line") -> None:
        name, failures = driver.session.name, 0
        while True:
            started = time.monotonic()
            try:
                with line.trying():
                    await driver.listen(line)
            except LoggedOut as error:
                await self._health.mark(name, Offline.LOGGED_OUT, str(error))
                await Alarm(self._context.clock).wait(at_most=_AFTER_LOGOUT)
            except FAILURES as error:
                failures = 1 if time.monotonic() - started > _STEADY_AFTER_S else failures + 1
                log_failure("socket.dropped", error, account=name)
                if failures >= len(_WAITS_S) or isinstance(error, Refused):
                    await self._health.mark(name, Offline.SOCKET, why(error))
                await asyncio.sleep(_WAITS_S[min(failures, len(_WAITS_S)) - 1])

    def _abandon(self, tx: Tx, job: Job, error: str) -> None:
        self._jobs.release(tx, job, due_at=self._context.clock.now() + LEASE)


class _Line:
    def __init__(
        self, context: ServiceContext, jobs: Jobs[Any], job: Job, session: Session, health: Health
    ) -> None:
        self._context = context
        self._jobs = jobs
        self._job = job
        self._session = session
        self._health = health
        self.cursor: str = job.cursor
        self._coming_back: asyncio.Task[None] | None = None

    @contextlib.contextmanager
    def trying(self) -> Iterator[None]:
        """Around one connection. If it ends at once, it does not bring the account back."""
        try:
            yield
        finally:
            if self._coming_back is not None:
                self._coming_back.cancel()

    async def is_held(self) -> bool:
        """While the database is down, nobody else can take the line either."""
        fence = select(sockets.c.fence).where(sockets.c.id == self._job.id)
        with contextlib.suppress(Outage):
            return bool(
                await self._context.database.read(lambda tx: tx.scalar(fence)) == self._job.fence
            )
        return True

    async def connected(self) -> None:
        is_waiting = self._coming_back is not None and not self._coming_back.done()
        if self._session.state.offline in _ENDED_BY_A_CONNECTION and not is_waiting:
            self._coming_back = asyncio.create_task(self._come_back())

    async def _come_back(self) -> None:
        await asyncio.sleep(_BACK_AFTER_S)
        await self._context.database.write_when_up(
            lambda tx: self._health.came_back(tx, self._job.id, *_ENDED_BY_A_CONNECTION)
        )

    async def hand_over(self, frames: Sequence[str], *, cursor: str | None = None) -> None:
        """Through the journal, so that a frame is on disk even while ingest or NATS is down."""
        account, self_id = self._session.name, self._session.self_id
        events = [
            FrameHeard(account=account, self_id=self_id, frame=self._fit(each)) for each in frames
        ]
        write = self._context.database.write_when_up
        if events:
            await write(lambda tx: self._context.journal.emit(tx, events))
        if cursor is not None and cursor != self.cursor:
            while events and not await self._has_arrived():
                pass
            await write(lambda tx: self._jobs.write(tx, self._job, cursor=cursor))
            self.cursor = cursor

    async def _has_arrived(self) -> bool:
        try:
            await self._context.handled(journal.c.subject == FrameHeard.subject, timeout_s=60)
        except Outage:
            await asyncio.sleep(1)
            return False
        return True

    def _fit(self, frame: str) -> str:
        """Without the account's key, and small enough for an event: inline media goes first."""
        if token := self._session.token:
            frame = frame.replace(f'"{token}"', '""')
        if len(frame.encode()) > _MAX_FRAME_BYTES:
            frame = _INLINE_MEDIA.sub("", frame)
        printable = _CONTROLS.sub(" ", clean(frame))
        return printable.encode()[:_MAX_FRAME_BYTES].decode(errors="ignore")
