"""SQLite: a file for each service, in WAL mode, with an fsync before anything is acknowledged."""

import asyncio
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

from sqlalchemy import BigInteger, Connection, Engine, NullPool, create_engine, literal_column
from sqlalchemy.exc import DBAPIError

from yanshi_contracts.common.words import Phrase, phrase
from yanshi_runtime.database.base import ENGINE_OPTIONS, Database
from yanshi_runtime.database.batcher import Batcher
from yanshi_runtime.database.transaction import NeedsSync, NotQuick, Tx, Work
from yanshi_runtime.errors import Outage
from yanshi_runtime.service.disk import require_room

T = TypeVar("T")

_READ, _WRITE = "BEGIN", "BEGIN IMMEDIATE"
_QUICK_S = 0.05
_LOCK_WAIT_MS = 5000
# Handing a commit to a thread and back takes about as long as an fsync on a fast disk.
_QUICK_SYNC_S = 0.001
_WAIT_FOR_A_SYNC_S = 0.02
"""How long an unsynced commit waits to share the fsync of a later one."""
_COMMITS_TO_A_CHECKPOINT = 200
_LULL_S = 0.005
_WRITERS_CACHE_KIB = 8000
"""Room for the last page of each index, for hundreds of busy chats."""
# A long log lets one checkpoint write a page that many commits changed.
_PRAGMAS = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
PRAGMA fullfsync = ON;
PRAGMA secure_delete = ON;
PRAGMA wal_autocheckpoint = 4000;
PRAGMA journal_size_limit = 25165824;
"""
DAMAGED = {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB}
_DISK_FAULTS = {sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR}
_OUTAGES = {
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_NOMEM,
    sqlite3.SQLITE_PROTOCOL,
    sqlite3.SQLITE_READONLY,
}


def absence(path: Path) -> Phrase | None:
    """Says that the file is missing or empty. None for a file that has content."""
    try:
        return None if path.stat().st_size else phrase("runtime.database.empty", name=path)
    except FileNotFoundError:
        return phrase("runtime.database.missing", name=path)


def connect(path: Path) -> sqlite3.Connection:
    """A connection that leaves BEGIN and COMMIT to its caller."""
    connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
    connection.executescript(_PRAGMAS)
    return connection


def sqlite_engine(path: Path) -> Engine:
    return create_engine(
        "sqlite://", creator=lambda: connect(path), poolclass=NullPool, **ENGINE_OPTIONS
    )


class _Write(NamedTuple):
    work: Work
    must_sync: bool


class _Link:
    """A connection whose statements run on the event loop, unless they prove slow.

    SQLite lets go of the GIL for every row, and taking it back from a busy event loop costs more
    than most statements do. So only slow work, or a slow disk, is worth a thread.
    """

    def __init__(self, engine: Engine, name: str, *, cache_kib: int = 2000) -> None:
        self._cache_kib = cache_kib
        self._engine = engine
        self._thread = ThreadPoolExecutor(1, name)
        self.syncs = True

    @cached_property
    def _connection(self) -> Connection:
        return self._engine.connect()

    @cached_property
    def driver(self) -> sqlite3.Connection:
        driver = cast(sqlite3.Connection, self._connection.connection.driver_connection)
        driver.execute("PRAGMA busy_timeout = 0")
        driver.execute(f"PRAGMA cache_size = -{self._cache_kib}")
        return driver

    def set_syncing(self, syncs: bool) -> None:
        """Chooses whether commits wait for the disk. Call it outside a transaction."""
        if syncs != self.syncs:
            self.driver.execute(f"PRAGMA synchronous = {'FULL' if syncs else 'NORMAL'}")
            self.syncs = syncs

    async def on_thread(self, call: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, call)

    async def patiently(self, call: Callable[[], T]) -> T:
        """Call on the thread, which unlike the event loop may wait for another process's lock."""

        def waiting_for_locks() -> T:
            self.driver.execute(f"PRAGMA busy_timeout = {_LOCK_WAIT_MS}")
            try:
                return call()
            finally:
                self.driver.execute("PRAGMA busy_timeout = 0")

        return await self.on_thread(waiting_for_locks)

    def run(
        self, begin: str, works: Sequence[Work], *, quickly: bool = False
    ) -> tuple[list[Any], Tx]:
        """Runs the works in one transaction, and leaves a write open for the caller to commit."""
        self.driver.execute(begin)
        try:
            tx = Tx(self._connection, must_be_quick=quickly, syncs=self.syncs)
            results = tx.run(works)
        except BaseException:
            self._roll_back()
            raise
        if begin == _READ:
            self._roll_back()
        return results, tx

    def _roll_back(self) -> None:
        # The time limit must not interrupt this, or the transaction would stay open.
        self.driver.set_progress_handler(None, 0)
        self.driver.rollback()

    def run_if_quick(self, begin: str, works: Sequence[Work]) -> tuple[list[Any], Tx] | None:
        deadline = time.monotonic() + _QUICK_S
        self.driver.set_progress_handler(lambda: time.monotonic() > deadline, 1000)
        try:
            return self.run(begin, works, quickly=True)
        except NotQuick:
            return None
        except (DBAPIError, sqlite3.Error) as error:
            if error_code(error) in (sqlite3.SQLITE_INTERRUPT, sqlite3.SQLITE_BUSY):
                return None
            raise
        finally:
            self.driver.set_progress_handler(None, 0)

    def close(self) -> None:
        self._thread.shutdown()
        if "_connection" in vars(self):
            self._connection.close()


class SqliteDatabase(Database):
    """One SQLite file. All the writes that are waiting share a transaction and an fsync."""

    has_replicas = False
    now_ms = literal_column("CAST((julianday('now') - 2440587.5) * 86400000 AS INT)", BigInteger)

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.name = path.name
        self._path = path
        self._damage: Phrase | None = None
        engine = sqlite_engine(path)
        self._writer = _Link(engine, path.stem, cache_kib=_WRITERS_CACHE_KIB)
        self._reader, self._slow_reader = _Link(engine, path.stem), _Link(engine, path.stem)
        self._writes = Batcher[_Write, Any](self._commit)
        self._writing = asyncio.Lock()
        self._syncs_quickly = False
        self._next_sync: asyncio.Event | None = None
        """Set by the next fsync. None while every commit is on disk."""
        self._commits_since_checkpoint = 0
        self._checkpoint: asyncio.Task[None] | None = None

    async def ready(self) -> None:
        if self._damage:
            raise self._fault(self._damage)
        self._check_file()
        if self._has_faulted:
            # A small write may still fit in a page that the log already has.
            require_room(self._path.parent)
        await super().ready()

    async def read(self, work: Callable[[Tx], T]) -> T:
        with self._outages():
            done = self._reader.run_if_quick(_READ, [work])
            if done is None:
                slow = self._slow_reader
                done = await slow.patiently(lambda: slow.run(_READ, [work]))
        return cast(T, done[0][0])

    async def write(self, work: Callable[[Tx], T]) -> T:
        return cast(T, await self._writes.submit(_Write(work, must_sync=True)))

    async def write_unsynced(self, work: Callable[[Tx], T]) -> T:
        return cast(T, await self._writes.submit(_Write(work, must_sync=False)))

    async def synced(self) -> None:
        if (sync := self._next_sync) is None:
            return
        with suppress(TimeoutError):
            async with asyncio.timeout(_WAIT_FOR_A_SYNC_S):
                await sync.wait()
        if not sync.is_set():
            await self.write(lambda _: None)

    async def scrub(self) -> None:
        def truncate_log() -> Any:
            return self._writer.driver.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()

        async with self._writing:
            with self._outages():
                [(busy, _, _)] = await self._writer.patiently(truncate_log)
        if busy:
            raise Outage("runtime.database.being_read", name=self.name)

    async def close(self) -> None:
        await self._writes.idle()
        if self._checkpoint:
            await asyncio.wait([self._checkpoint])
        for link in (self._reader, self._slow_reader, self._writer):
            link.close()

    async def _commit(self, writes: list[_Write]) -> list[Any]:
        works = [write.work for write in writes]
        async with self._writing:
            with self._outages():
                self._check_file()
                try:
                    results, tx = await self._transact(works, sync=any(w.must_sync for w in writes))
                except NeedsSync:
                    results, tx = await self._transact(works, sync=True)
        tx.committed()
        return results

    async def _transact(self, works: list[Work], *, sync: bool) -> tuple[list[Any], Tx]:
        link = self._writer
        link.set_syncing(sync)
        changes_before = link.driver.total_changes
        done = link.run_if_quick(_WRITE, works)
        done = done or await link.patiently(lambda: link.run(_WRITE, works))
        try:
            owes_a_sync = sync and self._next_sync is not None
            if owes_a_sync:
                # SQLite syncs the log only for a commit that wrote a page.
                link.driver.execute("PRAGMA user_version = 0")
            if owes_a_sync or link.driver.total_changes != changes_before:
                await self._finish()
        finally:
            link.driver.rollback()
        if not sync:
            # Also with no change: a killed process may have left the same change unsynced.
            self._next_sync = self._next_sync or asyncio.Event()
        elif self._next_sync:
            self._next_sync.set()
            self._next_sync = None
        return done

    async def _finish(self) -> None:
        """Commits the open transaction: on a thread where the disk is slow."""
        link = self._writer

        def commit() -> None:
            started = time.monotonic()
            link.driver.commit()
            if link.syncs:
                self._syncs_quickly = time.monotonic() - started < _QUICK_SYNC_S

        if self._syncs_quickly:
            commit()
        else:
            await link.on_thread(commit)
        self._commits_since_checkpoint += 1
        if self._commits_since_checkpoint == _COMMITS_TO_A_CHECKPOINT:
            self._checkpoint = asyncio.create_task(self._checkpoint_in_a_lull())

    async def _checkpoint_in_a_lull(self) -> None:
        """Empties the log before SQLite does so inside a commit, which a reply would wait for."""
        seen = 0
        while seen != self._commits_since_checkpoint:
            seen = self._commits_since_checkpoint
            await asyncio.sleep(_LULL_S)
        link = self._writer
        # Never beside a write: before SQLite 3.51.3, that can damage the file.
        async with self._writing:
            self._commits_since_checkpoint = 0
            # The log keeps what could not be moved, and the next write reports the fault.
            with suppress(sqlite3.Error):
                await link.on_thread(lambda: link.driver.executescript("PRAGMA wal_checkpoint"))

    @contextmanager
    def _outages(self) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, sqlite3.Error) as error:
            failure = phrase("runtime.database.unusable", name=self.name, cause=_cause(error))
            if error_code(error) in DAMAGED:
                # Most statements never touch the damaged page, so their success proves nothing.
                loss = phrase("runtime.database.damaged", name=self._path)
                self._damage = phrase("runtime.database.lost_while_running", loss=loss)
                raise self._fault(self._damage) from None
            if error_code(error) in _DISK_FAULTS:
                full = phrase("runtime.database.disk_full", failure=failure)
                raise self._fault(full) from None
            if error_code(error) in _OUTAGES:
                raise Outage(failure) from None
            raise

    def _check_file(self) -> None:
        """Raises if the file is gone: SQLite would go on writing, and lose it all at the stop."""
        if fault := absence(self._path):
            raise self._fault(phrase("runtime.database.lost_while_running", loss=fault))


def _cause(error: Exception) -> BaseException | None:
    return error.orig if isinstance(error, DBAPIError) else error


def error_code(error: Exception) -> int:
    return int(getattr(_cause(error), "sqlite_errorcode", 0)) & 0xFF
