"""SQLite: a file for each service, in WAL mode, with an fsync for every commit."""

import asyncio
import sqlite3
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar, cast

from sqlalchemy import BigInteger, Connection, Engine, NullPool, create_engine, literal_column
from sqlalchemy.exc import DBAPIError

from yanshi_runtime.batcher import Batcher
from yanshi_runtime.database.base import ENGINE_OPTIONS, Database
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import Outage

T = TypeVar("T")

_PRAGMAS = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
PRAGMA fullfsync = ON;
PRAGMA secure_delete = ON;
PRAGMA journal_size_limit = 16777216;
"""
_OUTAGES = {
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_CORRUPT,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_NOMEM,
    sqlite3.SQLITE_NOTADB,
    sqlite3.SQLITE_PROTOCOL,
    sqlite3.SQLITE_READONLY,
}


def connect(path: Path) -> sqlite3.Connection:
    """A connection that leaves BEGIN and COMMIT to its caller."""
    connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
    connection.executescript(_PRAGMAS)
    return connection


def sqlite_engine(path: Path) -> Engine:
    return create_engine(
        "sqlite://", creator=lambda: connect(path), poolclass=NullPool, **ENGINE_OPTIONS
    )


class SqliteDatabase(Database):
    """All waiting writes share one transaction on one thread. Reads run beside it."""

    has_replicas = False
    now_ms = literal_column("CAST((julianday('now') - 2440587.5) * 86400000 AS INT)", BigInteger)

    def __init__(self, path: Path) -> None:
        self._path = path
        self._engine = sqlite_engine(path)
        self._connections: dict[int, Connection] = {}
        self._writer = ThreadPoolExecutor(1, f"{path.stem}-write")
        self._readers = ThreadPoolExecutor(2, f"{path.stem}-read")
        self._writes = Batcher[Callable[[Tx], Any], Any](self._commit)

    async def read(self, work: Callable[[Tx], T]) -> T:
        loop = asyncio.get_running_loop()
        results, _ = await loop.run_in_executor(self._readers, self._transact, "BEGIN", [work])
        return cast(T, results[0])

    async def write(self, work: Callable[[Tx], T]) -> T:
        return cast(T, await self._writes.submit(work))

    async def scrub(self) -> None:
        def truncate_log(_: Tx) -> None:
            [(busy, _, _)] = self._driver().execute("PRAGMA wal_checkpoint(TRUNCATE)")
            if busy:
                raise Outage(f"{self._path.name} is being read, so its log cannot be emptied yet.")

        loop = asyncio.get_running_loop()
        await loop.run_in_executor(self._writer, self._transact, "", [truncate_log])

    async def close(self) -> None:
        await self._writes.idle()
        self._readers.shutdown()
        self._writer.shutdown()
        for connection in self._connections.values():
            connection.close()

    async def _commit(self, works: list[Callable[[Tx], Any]]) -> list[Any]:
        results, callbacks = await asyncio.get_running_loop().run_in_executor(
            self._writer, self._transact, "BEGIN IMMEDIATE", works
        )
        for callback in callbacks:
            callback()
        return results

    def _connection(self) -> Connection:
        thread = threading.get_ident()
        if thread not in self._connections:
            self._connections[thread] = self._engine.connect()
        return self._connections[thread]

    def _driver(self) -> sqlite3.Connection:
        return cast(sqlite3.Connection, self._connection().connection.driver_connection)

    def _transact(
        self, begin: str, works: Sequence[Callable[[Tx], Any]]
    ) -> tuple[list[Any], list[Callable[[], None]]]:
        try:
            with self._driver() as driver:
                driver.execute(begin)
                tx = Tx(self._connection())
                return tx.run(works), tx.callbacks
        except (DBAPIError, sqlite3.Error) as error:
            cause = error.orig if isinstance(error, DBAPIError) else error
            if getattr(cause, "sqlite_errorcode", 0) & 0xFF in _OUTAGES:
                raise Outage(f"{self._path.name} cannot be used: {cause}.") from None
            raise
