"""Keeps an index in step with SQL: adds, removes, notices a loss, and rebuilds."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Sequence

from prometheus_client import Counter

from yanshi_memory.index.base import Hit, Index, Point, Search, Vector
from yanshi_memory.index.lease import IndexLease
from yanshi_memory.index.store import IndexProgress, WaitingItem
from yanshi_memory.recall.audience import scopes_of
from yanshi_memory.recall.terms import text_vector
from yanshi_memory.tables import WAITING
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import Outage, describe
from yanshi_runtime.service.idle import wait_for_idle_loop
from yanshi_runtime.telemetry.logs import Log

QUIET_S = 0.15
MAX_DELAY_S = 5.0
"""A flush stops the process for some 10 ms, so it waits for a lull, but no longer than this."""
CHECK_EVERY_S = 10.0
RETRY_AFTER_S = 1.0

log = Log("yanshi.index")
indexed = Counter("yanshi_items_indexed", "Items written to an index.", ["index"])
rebuilds = Counter("yanshi_index_rebuilds", "Rebuilds of an index that were begun.", ["index"])


class Indexer:
    """Indexes each item by its words."""

    batch = 1000

    def __init__(self, database: Database, index: Index, progress: IndexProgress) -> None:
        self.whole = False
        """Whether a search sees everything but the last moment's items."""
        self._database = database
        self._index = index
        self._progress = progress
        self._lease = IndexLease(database, progress)
        self._changing = asyncio.Lock()
        self._woken = asyncio.Event()
        self._drained = asyncio.Event()
        self._opened = False
        self._was_restored = False
        self._last_count: int | None = None

    async def __aenter__(self) -> None:
        await self._database.write_when_up(self._progress.begin)

    async def __aexit__(self, *_: object) -> None:
        await self._index.close()

    def wake(self) -> None:
        self._drained.clear()
        self._woken.set()

    def rebuild_after_restore(self, tx: Tx) -> None:
        """Starts a rebuild, since a server's index may hold items that SQL no longer knows."""
        self._progress.start_over(tx)
        self._was_restored = True

    async def caught_up(self, *, at_most_s: float) -> None:
        self.wake()
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._drained.wait(), at_most_s)

    async def search(self, search: Search) -> list[Hit]:
        return await self._index.search(search)

    async def rebuild(self) -> None:
        async with self._changing:
            try:
                await self._start_over()
            except Exception as error:
                raise Outage("memory.index.not_emptied", error=describe(error)) from None
        self.wake()

    async def run(self) -> None:
        failing = False
        while True:
            self._woken.clear()
            try:
                async with self._changing:
                    more = await self._step()
                failing = False
            except Exception as error:
                # Qdrant's errors have no common class, and the cure is the same for all of them.
                if isinstance(error, Outage) and not failing:
                    log.warning("index.waiting", error=str(error), index=self._progress.name)
                elif not failing:
                    log.bug("index.failing", error, index=self._progress.name)
                failing, self.whole = True, False
                self._opened &= isinstance(error, Outage)
                await asyncio.sleep(RETRY_AFTER_S)
                continue
            if not more:
                if not self._woken.is_set():
                    self._drained.set()
                await self._wait_until_quiet()

    async def _wait_until_quiet(self) -> None:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._woken.wait(), CHECK_EVERY_S)
        latest = time.monotonic() + MAX_DELAY_S
        while self._woken.is_set() and time.monotonic() < latest:
            self._woken.clear()
            await asyncio.sleep(QUIET_S)

    async def _step(self) -> bool:
        """Checks the index and works on its backlog. True if there is more to do at once."""
        await self._verify()
        if not await self._database.read(self._progress.is_behind):
            self.whole = True
            return False
        async with self._lease.taken() as is_ours:
            if is_ours:
                return await self._change()
        self.whole = await self._database.read(self._progress.backlog) <= self.batch
        await asyncio.sleep(QUIET_S)
        return True

    async def _change(self) -> bool:
        """Purge what was erased, and index one batch. True if there is more to do at once."""
        if erased := await self._database.read(self._progress.to_purge):
            await self._index.remove(erased)
            await self._index.purge(erased)
            await self._record(lambda tx: self._progress.mark_purged(tx, erased))
        generation, rows = await self._database.read(
            lambda tx: self._progress.next(tx, self.batch + 1)
        )
        more, rows = len(rows) > self.batch, rows[: self.batch]
        is_rebuilding = bool(rows) and rows[-1].index_state != WAITING
        if more or is_rebuilding:
            self.whole = False
        if more and (is_rebuilding or not rows[-1].live):
            await wait_for_idle_loop()
        held, left_out = await self._index_rows(rows) if rows else ([], [])
        # Before the mark, so that recall is never partial once the backlog is 0.
        self.whole = not more
        if rows:
            await self._record(lambda tx: self._progress.mark(tx, generation, held, left_out))
        if rows or erased:
            self._last_count = await self._index.count()
        return more or bool(erased)

    async def _record(self, mark: Callable[[Tx], None]) -> None:
        """A replica that has lost the lease records nothing."""
        await self._database.write(lambda tx: mark(tx) if self._lease.renew(tx) else None)

    async def _index_rows(self, rows: Sequence[WaitingItem]) -> tuple[list[int], list[int]]:
        """Returns the ids that the index now holds, and those that it never will."""
        vectors = await self._vectors([row for row in rows if row.text])
        points = [
            Point(row.id, vector, scopes_of(row), row.at_ms)
            for row in rows
            if (vector := vectors.get(row.id))
        ]
        if points:
            await self._index.add(points)
        blanked = [row.id for row in rows if not row.text]
        wordless = [id for id, vector in vectors.items() if not vector]
        # An index that is being written over may hold a point of the earlier terms.
        outdated = [row.id for row in rows if row.index_state != WAITING and row.id in wordless]
        if blanked or outdated:
            await self._index.remove(blanked + outdated)
        indexed.labels(self._progress.name).inc(len(points))
        return [point.id for point in points], blanked + wordless

    async def _vectors(self, rows: Sequence[WaitingItem]) -> dict[int, Vector]:
        """An empty vector leaves its item out of the index."""
        return {row.id: text_vector(row.text) for row in rows}

    async def _verify(self) -> None:
        if not self._opened:
            await self._index.open()
            self._opened, self._last_count = True, None
        if self._was_restored:
            await self._start_over()
            self._was_restored = False
        count = await self._index.count()
        if self._last_count is None or count < self._last_count:
            # Counted again afterwards, since another replica may be adding or removing.
            held = await self._database.read(self._progress.held)
            if held > max(count, await self._index.count()):
                log.warning("index.lost", index=self._progress.name, held=count, expected=held)
                await self._start_over()
                count = 0
        self._last_count = count

    async def _start_over(self) -> None:
        self.whole = False
        # A crash between these two is noticed as a loss.
        await self._index.clear()
        await self._database.write(self._progress.start_over)
        rebuilds.labels(self._progress.name).inc()
