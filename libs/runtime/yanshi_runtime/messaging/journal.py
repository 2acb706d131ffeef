"""The journal: events are stored with the change that they announce, and relayed to NATS after.

A row stays until each of its consumers has acknowledged it, so NATS may lose everything.
"""

import contextlib
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from prometheus_client import Counter as MetricCounter
from pydantic_core import to_json
from sqlalchemy import bindparam, delete, func, insert, select

from yanshi_contracts.common.base import Event
from yanshi_contracts.common.registry import events
from yanshi_runtime.clock import LONG_AGO, Alarm, Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.tables import journal
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import Outage
from yanshi_runtime.messaging.bus import MAX_AGE, Bus, NatsConnection
from yanshi_runtime.service.tasks import detach

MAX_ROW_BYTES = 256 * 1024
MAX_EVENT_BYTES = 768 * 1024
# Once this much of a subject is unread even by its quickest consumer, its rows wait on disk.
_MAX_UNREAD_BYTES = 4 * 1024 * 1024
# Catching up leaves room for what is said meanwhile.
_MAX_UNREAD_BYTES_CATCHING_UP = _MAX_UNREAD_BYTES // 2
_SOON = timedelta(seconds=0.1)
_TRIM_AFTER = timedelta(seconds=1)
_SWEEP_AFTER = timedelta(seconds=3)
_PUBLISH_AGAIN_AFTER = MAX_AGE / 2
_ROWS_AT_ONCE = 5000

_APPEND = insert(journal).returning(journal.c.seq)
_ROWS = select(journal).where(journal.c.seq.in_(bindparam("seqs"))).order_by(journal.c.seq)
_TRIM = delete(journal).where(journal.c.seq.in_(bindparam("seqs")))
_SIZES = select(journal.c.seq, journal.c.subject, func.length(journal.c.payload)).order_by(
    journal.c.seq
)

published = MetricCounter("yanshi_journal_published", "Batches of events published.", ["subject"])


@dataclass(slots=True)
class _InFlight:
    subject: str
    unread_bytes: int
    since: datetime
    stream_seq: float = math.inf


class Journal:
    def __init__(self, database: Database, bus: Bus, clock: Clock) -> None:
        self._database = database
        self._bus = bus
        self._clock = clock
        self._kinds = {kind.subject: kind for kind in events()}
        self._alarm = Alarm(clock)
        self._in_flight: dict[int, _InFlight] = {}
        self._unread_bytes = Counter[str]()
        self._behind = False
        """Whether there are rows on disk that are this process's to publish."""
        self._seen_at_last_sweep: set[int] = set()
        self._swept_at = LONG_AGO
        bus.on_connect.append(self._start_over)

    def emit(self, tx: Tx, new_events: Iterable[Event]) -> None:
        """Stores events in the transaction, to be published once it commits.

        All events of one subject in one transaction travel as one NATS message.
        """
        for event in new_events:
            tx.require_sync()
            encoded = to_json(event)
            if len(encoded) > MAX_EVENT_BYTES:
                raise ValueError(f"{event.subject} is too large for NATS")
            tx.shared.setdefault(self, {}).setdefault(event.subject, []).append(encoded)
            tx.before_commit(self._append)

    def hurry(self) -> None:
        """Checks for acknowledgements at once, since a caller waits for the journal to empty."""
        if self._in_flight:
            self._alarm.set_in(_SOON)

    async def run(self) -> None:
        while True:
            rest = self._database.rest(_SWEEP_AFTER, is_idle=not self._behind)
            await self._alarm.wait(at_most=_SOON if self._behind and self._bus.session else rest)
            with contextlib.suppress(Outage):
                await self._tend(self._bus.connected())
            if self._in_flight:
                self._alarm.set_in(_TRIM_AFTER)

    def _append(self, tx: Tx) -> None:
        rows = [
            (tx.scalar(_APPEND, subject=subject, payload=payload), subject, payload)
            for subject, encoded in tx.shared.pop(self).items()
            for payload in _batches(encoded)
        ]
        tx.after_commit(lambda: self._offer(rows))

    def _offer(self, rows: list[tuple[int, str, bytes]]) -> None:
        for seq, subject, payload in rows:
            session = self._bus.session
            if session is None or self._unread_bytes[subject] >= _MAX_UNREAD_BYTES:
                self._behind = True
            else:
                self._publish(session, seq, subject, payload)
        self._alarm.set_in(_SOON if self._behind else _TRIM_AFTER)

    def _publish(self, session: NatsConnection, seq: int, subject: str, payload: bytes) -> None:
        if seq in self._in_flight:
            return
        row = self._in_flight[seq] = _InFlight(subject, len(payload), self._clock.now())
        self._unread_bytes[subject] += row.unread_bytes

        # Replicas publish each other's late rows too, and copies would only add to a backlog.
        key = str(seq) if self._database.has_replicas else None

        async def publish() -> None:
            # A failure ends the session, and the next one starts over.
            with contextlib.suppress(Outage):
                row.stream_seq = await self._bus.publish(session, subject, payload, key=key)
                published.labels(subject).inc()

        detach(publish())

    def _start_over(self) -> None:
        self._in_flight.clear()
        self._unread_bytes.clear()
        self._behind = True
        self._alarm.set_in(timedelta())

    async def _tend(self, session: NatsConnection) -> None:
        await self._trim(session)
        if self._behind or abs(self._clock.now() - self._swept_at) >= _SWEEP_AFTER:
            await self._catch_up(session)

    async def _trim(self, session: NatsConnection) -> None:
        floors = {
            subject: sorted(await self._bus.floors(session, self._kinds[subject]))
            for subject in {row.subject for row in self._in_flight.values()}
        }
        if session is not self._bus.session:
            return
        # A floor also passes what aged out of the stream, so it proves nothing about an old row.
        too_old = self._clock.now() - _PUBLISH_AGAIN_AFTER
        handled: list[int] = []
        for seq, row in list(self._in_flight.items()):
            passed = floors.get(row.subject, [0])
            if row.since < too_old or row.stream_seq <= passed[-1]:
                self._unread_bytes[row.subject] -= row.unread_bytes
                row.unread_bytes = 0
            if row.since < too_old:
                del self._in_flight[seq]
                self._behind = True
            elif row.stream_seq <= passed[0] and len(handled) < _ROWS_AT_ONCE:
                handled.append(seq)
        if handled:
            await self._database.write(lambda tx: tx.execute(_TRIM, {"seqs": handled}))
            if session is self._bus.session:
                for seq in handled:
                    del self._in_flight[seq]

    async def _catch_up(self, session: NatsConnection) -> None:
        """Publish what had to wait, and what another replica has left for a whole sweep."""
        behind, self._behind = self._behind, False
        try:
            sizes = await self._database.read(lambda tx: tx.rows(_SIZES))
            due = [row for row in sizes if behind or row.seq in self._seen_at_last_sweep]
            fitting = self._fitting([row for row in due if row.seq not in self._in_flight])
            rows = (
                await self._database.read(lambda tx: tx.rows(_ROWS, seqs=fitting))
                if fitting
                else ()
            )
        except Outage:
            self._behind |= behind
            raise
        if session is self._bus.session:
            for row in rows:
                self._publish(session, *row)
        self._seen_at_last_sweep = {row.seq for row in sizes}
        self._swept_at = self._clock.now()

    def _fitting(self, rows: Sequence[tuple[int, str, int]]) -> list[int]:
        """Returns the rows, given as seq, subject and size, that the consumers have room for."""
        unread_bytes = self._unread_bytes.copy()
        fitting: list[int] = []
        for seq, subject, size in rows:
            if (
                unread_bytes[subject] < _MAX_UNREAD_BYTES_CATCHING_UP
                and len(fitting) < _ROWS_AT_ONCE
            ):
                fitting.append(seq)
                unread_bytes[subject] += size
            else:
                self._behind = True
        return fitting


def _batches(encoded: list[bytes]) -> Iterator[bytes]:
    start = size = 0
    for index, event in enumerate(encoded):
        if size and size + len(event) > MAX_ROW_BYTES:
            yield b"[%b]" % b",".join(encoded[start:index])
            start, size = index, 0
        size += len(event) + 1
    yield b"[%b]" % b",".join(encoded[start:])
