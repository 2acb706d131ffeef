"""PostgreSQL: a schema for each service, shared by its replicas. Imported only when it is used."""

import asyncio
import contextlib
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeVar, cast

import asyncpg
from sqlalchemy import BigInteger, Connection, literal_column, text
from sqlalchemy.exc import DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeout
from sqlalchemy.ext.asyncio import AsyncEngine, create_async_engine

from yanshi_contracts.common.base import Service
from yanshi_contracts.common.words import phrase
from yanshi_runtime.database.base import ENGINE_OPTIONS, LEASE, Database
from yanshi_runtime.database.batcher import Batcher
from yanshi_runtime.database.transaction import NotQuick, Tx, Work
from yanshi_runtime.errors import Outage
from yanshi_runtime.service.tasks import cancel_all

T = TypeVar("T")

DRIVER_ERRORS = (
    DBAPIError,
    PoolTimeout,
    OSError,
    asyncpg.PostgresError,
    asyncpg.InterfaceError,
    asyncpg.InternalClientError,
)
# Classes of SQLSTATE that blame the data, not the server: bad values, constraints and limits.
_BAD_DATA = ("22", "23", "54")
_DISK_FULL = "53100"
_LOST_OR_DAMAGED = ("42P01", "58P01", "XX001", "XX002")
_DEADLOCK = "40P01"
_TIMED_OUT = ("55P03", "57014")
_QUICK = {"lock_timeout": "50ms", "statement_timeout": "500ms"}

# `idle_in_transaction_session_timeout` would miss a worker frozen halfway through a statement.
_EVICT_FROZEN_REPLICAS = text(f"""
SELECT pg_terminate_backend(pid) FROM pg_stat_activity
WHERE datname = current_database() AND usename = current_user
  AND application_name = current_setting('application_name')
  AND xact_start IS NOT NULL AND wait_event_type = 'Client'
  AND state_change < clock_timestamp() - interval '{LEASE.total_seconds() - 1} seconds'
""")


def schema_of(service: Service) -> str:
    return f"yanshi_{service}"


def postgres_engine(
    url: str,
    *,
    name: str,
    schema: str = "public",
    timeout_s: float | None = None,
    limits: Mapping[str, str] | None = None,
    **pool: Any,
) -> AsyncEngine:
    async def connect() -> Any:
        return await asyncpg.connect(
            url.replace("+asyncpg://", "://", 1),
            timeout=3,
            command_timeout=timeout_s,
            server_settings={"application_name": name, "search_path": schema, **(limits or {})},
        )

    return create_async_engine(
        "postgresql+asyncpg://", async_creator=connect, **ENGINE_OPTIONS, **pool
    )


def explain(error: BaseException) -> str:
    cause = error.orig if isinstance(error, DBAPIError) and error.orig else error
    return str(cause).partition("\n")[0] or type(cause).__name__


class PostgresDatabase(Database):
    """The writes that are waiting share a transaction, unless one is slow or meets a held lock.

    Then each goes alone, so that no replica's lock or long statement holds up a lease's renewal.
    """

    has_replicas = True
    now_ms = literal_column(
        "CAST(extract(epoch FROM statement_timestamp()) * 1000 AS bigint)", BigInteger
    )

    def __init__(self, url: str, service: Service) -> None:
        super().__init__()
        schema = self._schema = schema_of(service)
        engine = partial(postgres_engine, url, name=schema, schema=schema, timeout_s=30)
        self._engine = engine(pool_size=3, max_overflow=0, pool_timeout=10)
        self._batch_engine = engine(pool_size=1, limits=_QUICK)
        # A connection of its own, since all the others may be waiting on a frozen replica.
        self._watch_engine = engine(pool_size=1, isolation_level="AUTOCOMMIT")
        self._watcher = asyncio.create_task(self._evict_frozen_replicas())
        self._batches = Batcher[Work, Any](self._commit_if_quick)
        self._writing: set[asyncio.Task[Any]] = set()

    async def read(self, work: Callable[[Tx], T]) -> T:
        def run(connection: Connection) -> T:
            # Each statement sees the newest commits anyway, so BEGIN would only cost a round trip.
            return work(Tx(connection.execution_options(isolation_level="AUTOCOMMIT")))

        return await self._run(self._engine, run)

    async def write(self, work: Callable[[Tx], T]) -> T:
        # As on SQLite, a write and its callbacks run even if the caller is cancelled.
        task = asyncio.create_task(self._write(work))
        self._writing.add(task)
        task.add_done_callback(self._writing.discard)
        return cast(T, await asyncio.shield(task))

    async def scrub(self) -> None:
        """Does nothing: dead rows leave the server's files when autovacuum reuses their space."""

    async def close(self) -> None:
        await cancel_all([self._watcher])
        await asyncio.gather(*self._writing, return_exceptions=True)
        for engine in (self._engine, self._batch_engine, self._watch_engine):
            await engine.dispose()

    async def _write(self, work: Work) -> Any:
        result = await self._batches.submit(work)
        while result is NotQuick:
            # Alone, it may wait for a lock. It is here again only after a deadlock.
            with contextlib.suppress(NotQuick):
                [result] = await self._commit(self._engine, [work], quickly=False)
        return result

    async def _commit_if_quick(self, works: list[Work]) -> list[Any]:
        try:
            return await self._commit(self._batch_engine, works, quickly=True)
        except NotQuick:
            return [NotQuick] * len(works)

    async def _evict_frozen_replicas(self) -> None:
        while True:
            await asyncio.sleep(1)
            with contextlib.suppress(*DRIVER_ERRORS):
                async with self._watch_engine.connect() as connection:
                    await connection.execute(_EVICT_FROZEN_REPLICAS)

    async def _commit(self, engine: AsyncEngine, works: list[Work], *, quickly: bool) -> list[Any]:
        def run(connection: Connection) -> tuple[list[Any], Tx]:
            with connection.begin():
                tx = Tx(connection, must_be_quick=quickly)
                try:
                    return tx.run(works), tx
                except DBAPIError as error:
                    if _state(error) == _DEADLOCK or (quickly and _state(error) in _TIMED_OUT):
                        raise NotQuick from None
                    raise

        results, tx = await self._run(engine, run)
        tx.committed()
        return results

    async def _run(self, engine: AsyncEngine, run: Callable[[Connection], T]) -> T:
        try:
            async with engine.connect() as connection:
                return await connection.run_sync(run)
        except DRIVER_ERRORS as error:
            if _state(error).startswith(_BAD_DATA):
                raise
            failure = phrase("runtime.database.unusable", name="PostgreSQL", cause=explain(error))
            if _state(error) == _DISK_FULL:
                full = phrase("runtime.database.disk_full", failure=failure)
                raise self._fault(full) from None
            if _state(error) in _LOST_OR_DAMAGED:
                lost = phrase("runtime.database.schema_lost", failure=failure, schema=self._schema)
                raise self._fault(lost) from None
            raise Outage(failure) from None


def _state(error: Exception) -> str:
    return getattr(getattr(error, "orig", error), "sqlstate", None) or ""
