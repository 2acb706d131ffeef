"""The journal: events are stored with the change that they announce, and relayed to NATS after.

A row stays until each of its consumers has acknowledged it, so NATS may lose everything.
"""

import contextlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from prometheus_client import Counter as MetricCounter
from pydantic_core import to_json
from sqlalchemy import bindparam, delete, func, insert, select

from yanshi_contracts.base import Event
from yanshi_contracts.catalog import events
from yanshi_runtime.bus import MAX_AGE, Bus, Session
from yanshi_runtime.clock import Alarm, Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.tables import journal
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import Outage
from yanshi_runtime.tasks import detach

MAX_ROW_BYTES = 256 * 1024
MAX_EVENT_BYTES = 768 * 1024
# Beyond these, a subject's rows wait on disk, so a slow consumer fills nobody's memory.
_MAX_BYTES_IN_FLIGHT = 4 * 1024 * 1024
_MAX_ROWS_IN_FLIGHT = 2000
_TRIM_AFTER = timedelta(seconds=0.15)
_SWEEP_AFTER = timedelta(seconds=3)
_PUBLISH_AGAIN_AFTER = MAX_AGE / 10

_APPEND = insert(journal).returning(journal.c.seq)
_PAYLOADS = select(journal.c.seq, journal.c.payload).where(journal.c.seq.in_(bindparam("seqs")))
_TRIM = delete(journal).where(journal.c.seq.in_(bindparam("seqs")))
_SUBJECTS = select(journal.c.subject).distinct()
_OLDEST = (
    select(journal.c.seq, func.length(journal.c.payload))
    .where(journal.c.subject == bindparam("subject"))
    .order_by(journal.c.seq)
    .limit(_MAX_ROWS_IN_FLIGHT)
)

published = MetricCounter("yanshi_journal_published", "Batches of events published.", ["subject"])


@dataclass(slots=True)
class _InFlight:
    subject: str
    size: int
    since: datetime
    stream_seq: int | None = None


class Journal:
    def __init__(self, database: Database, bus: Bus, clock: Clock) -> None:
        self._database = database
        self._bus = bus
        self._clock = clock
        self._kinds = {kind.subject: kind for kind in events()}
        self._alarm = Alarm(clock)
        self._in_flight: dict[int, _InFlight] = {}
        self._bytes = Counter[str]()
        self._rows = Counter[str]()
        self._behind: set[str] = set()
        """Subjects with rows on disk that are this process's to publish."""
        self._seen_at_last_sweep: set[int] = set()
        self._next_sweep = clock.now()
        bus.on_connect.append(self._start_over)

    def emit(self, tx: Tx, new_events: Iterable[Event]) -> None:
        """All events of one subject in one transaction travel as one NATS message."""
        for event in new_events:
            encoded = to_json(event)
            if len(encoded) > MAX_EVENT_BYTES:
                raise ValueError(f"{event.subject} is too large for NATS")
            tx.shared.setdefault(self, {}).setdefault(event.subject, []).append(encoded)
            tx.before_commit(self._append)

    async def run(self) -> None:
        while True:
            await self._alarm.wait(at_most=_TRIM_AFTER if self._behind else _SWEEP_AFTER)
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
            if session is None or subject in self._behind or not self._has_room(subject):
                self._behind.add(subject)
            else:
                self._publish(session, seq, subject, payload)
        self._alarm.set_in(_TRIM_AFTER)

    def _has_room(self, subject: str) -> bool:
        return (
            self._bytes[subject] < _MAX_BYTES_IN_FLIGHT
            and self._rows[subject] < _MAX_ROWS_IN_FLIGHT
        )

    def _publish(self, session: Session, seq: int, subject: str, payload: bytes) -> None:
        if seq in self._in_flight:
            return
        row = self._in_flight[seq] = _InFlight(subject, len(payload), self._clock.now())
        self._bytes[subject] += row.size
        self._rows[subject] += 1

        async def publish() -> None:
            # A failure ends the session, and the next one starts over.
            with contextlib.suppress(Outage):
                row.stream_seq = await self._bus.publish(session, subject, payload)
                published.labels(subject).inc()

        detach(publish())

    def _forget(self, seqs: Iterable[int]) -> None:
        for seq in seqs:
            if row := self._in_flight.pop(seq, None):
                self._bytes[row.subject] -= row.size
                self._rows[row.subject] -= 1

    def _start_over(self) -> None:
        self._forget(list(self._in_flight))
        self._behind = set(self._kinds)
        self._alarm.set_in(timedelta())

    async def _tend(self, session: Session) -> None:
        await self._trim(session)
        sweeping = self._clock.now() >= self._next_sweep
        if self._behind or sweeping:
            await self._catch_up(session, sweeping=sweeping)

    async def _trim(self, session: Session) -> None:
        rows = dict(self._in_flight)
        floors = {
            subject: await self._bus.acknowledged_through(session, self._kinds[subject])
            for subject in {row.subject for row in rows.values()}
        }
        if session is not self._bus.session:
            return
        # A floor also passes what aged out of the stream, so it proves nothing about an old row.
        cutoff = self._clock.now() - _PUBLISH_AGAIN_AFTER
        overdue = {seq: row.subject for seq, row in rows.items() if row.since < cutoff}
        self._forget(overdue)
        self._behind.update(overdue.values())
        handled = [
            seq
            for seq, row in rows.items()
            if seq not in overdue and row.stream_seq and row.stream_seq <= floors[row.subject]
        ]
        if handled:
            await self._database.write(lambda tx: tx.execute(_TRIM, {"seqs": handled}))
            self._forget(handled)

    async def _catch_up(self, session: Session, *, sweeping: bool) -> None:
        """Publish what had to wait, and what another replica has left for a whole sweep."""
        behind, self._behind = self._behind, set()
        try:
            waiting = await self._database.read(_oldest_rows)
            for subject, rows in waiting.items():
                due = [
                    (seq, size)
                    for seq, size in rows
                    if seq not in self._in_flight
                    and (subject in behind or (sweeping and seq in self._seen_at_last_sweep))
                ]
                all_fit = await self._publish_stored(session, subject, due)
                if not all_fit or (subject in behind and len(rows) == _MAX_ROWS_IN_FLIGHT):
                    self._behind.add(subject)
        except Outage:
            self._behind |= behind
            raise
        if sweeping:
            self._seen_at_last_sweep = {seq for rows in waiting.values() for seq, _ in rows}
            self._next_sweep = self._clock.now() + _SWEEP_AFTER

    async def _publish_stored(
        self, session: Session, subject: str, rows: list[tuple[int, int]]
    ) -> bool:
        room = _MAX_BYTES_IN_FLIGHT - self._bytes[subject]
        fitting = []
        for seq, size in rows:
            if room <= 0:
                break
            fitting.append(seq)
            room -= size
        if fitting:
            stored = await self._database.read(lambda tx: tx.rows(_PAYLOADS, seqs=fitting))
            if session is not self._bus.session:
                return False
            for seq, payload in sorted(stored):
                self._publish(session, seq, subject, payload)
        return len(fitting) == len(rows)


def _oldest_rows(tx: Tx) -> dict[str, list[tuple[int, int]]]:
    return {
        subject: [(seq, size) for seq, size in tx.rows(_OLDEST, subject=subject)]
        for (subject,) in tx.rows(_SUBJECTS)
    }


def _batches(encoded: list[bytes]) -> Iterator[bytes]:
    start = size = 0
    for index, event in enumerate(encoded):
        if size and size + len(event) > MAX_ROW_BYTES:
            yield b"[%b]" % b",".join(encoded[start:index])
            start, size = index, 0
        size += len(event) + 1
    yield b"[%b]" % b",".join(encoded[start:])
