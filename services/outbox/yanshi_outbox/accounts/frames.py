"""Takes what a socket or a long poll hears into the journal, on its way to ingest."""

import asyncio
import contextlib
import re
from collections.abc import Awaitable, Callable, Iterator, Sequence

from yanshi_channels.driving.login import Offline
from yanshi_contracts.outbox.endpoints import FrameHeard
from yanshi_outbox.accounts import store
from yanshi_outbox.accounts.health import Health
from yanshi_outbox.accounts.logins import StoredLogin
from yanshi_outbox.tables import SocketRow
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.jobs import Jobs
from yanshi_runtime.errors import Outage
from yanshi_runtime.messaging.journal import Journal
from yanshi_runtime.text.incoming import clean

_BACK_AFTER_S = 1
"""An endpoint may take a connection only to close it, so one must last this long to count."""
_ENDED_BY_A_CONNECTION = (Offline.SOCKET, Offline.LOGGED_OUT)
_MAX_FRAME_BYTES = 300_000
_INLINE_MEDIA = re.compile(r"(?<![A-Za-z0-9+/=])[A-Za-z0-9+/=]{20000,}")
_CONTROLS = re.compile("[\x01-\x08\x0b\x0c\x0e-\x1f]")
"""JSON allows none bare, and each would take six bytes of an event."""


class JournalSink:
    """The `FrameSink` of one account's socket, for as long as this replica holds it."""

    def __init__(
        self,
        *,
        database: Database,
        journal: Journal,
        jobs: Jobs[SocketRow],
        job: SocketRow,
        login: StoredLogin,
        health: Health,
        until_frames_stored: Callable[[], Awaitable[None]],
    ) -> None:
        self._database = database
        self._journal = journal
        self._jobs = jobs
        self._job = job
        self._login = login
        self._health = health
        self._until_frames_stored = until_frames_stored
        self.cursor: str = job.cursor
        self._coming_back: asyncio.Task[None] | None = None

    @contextlib.contextmanager
    def trying(self) -> Iterator[None]:
        """Wraps one connection, so that one that ends at once does not bring the account back."""
        try:
            yield
        finally:
            if self._coming_back is not None:
                self._coming_back.cancel()

    async def is_held(self) -> bool:
        """Whether this replica still holds the socket. In an outage, no other can take it."""
        with contextlib.suppress(Outage):
            fence = await self._database.read(lambda tx: store.socket_fence(tx, self._job.id))
            return fence == self._job.fence
        return True

    async def connected(self) -> None:
        is_waiting = self._coming_back is not None and not self._coming_back.done()
        if self._login.state.offline in _ENDED_BY_A_CONNECTION and not is_waiting:
            self._coming_back = asyncio.create_task(self._come_back())

    async def _come_back(self) -> None:
        await asyncio.sleep(_BACK_AFTER_S)
        await self._database.write_when_up(
            lambda tx: self._health.came_back(tx, self._job.id, *_ENDED_BY_A_CONNECTION)
        )

    async def hand_over(self, frames: Sequence[str], *, cursor: str | None = None) -> None:
        """Journals the frames, so that they are on disk even while ingest or NATS is down."""
        account, self_id = self._login.name, self._login.self_id
        events = [
            FrameHeard(account=account, self_id=self_id, frame=self._fit(each)) for each in frames
        ]
        write = self._database.write_when_up
        if events:
            await write(lambda tx: self._journal.emit(tx, events))
        if cursor is not None and cursor != self.cursor:
            while events and not await self._has_arrived():
                pass
            await write(lambda tx: self._jobs.write(tx, self._job, cursor=cursor))
            self.cursor = cursor

    async def _has_arrived(self) -> bool:
        try:
            await self._until_frames_stored()
        except Outage:
            await asyncio.sleep(1)
            return False
        return True

    def _fit(self, frame: str) -> str:
        """Returns the frame without the account's key, and cut to fit an event, media first."""
        if token := self._login.token:
            frame = frame.replace(f'"{token}"', '""')
        if len(frame.encode()) > _MAX_FRAME_BYTES:
            frame = _INLINE_MEDIA.sub("", frame)
        printable = _CONTROLS.sub(" ", clean(frame))
        return printable.encode()[:_MAX_FRAME_BYTES].decode(errors="ignore")
