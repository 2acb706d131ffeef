"""PostgreSQL: a schema for each service, shared by its replicas. Imported only when it is used."""

import asyncio
import contextlib
from collections.abc import Callable
from typing import Any, TypeVar

import asyncpg
from sqlalchemy import BigInteger, Connection, literal_column, text
from sqlalchemy.exc import DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeout
from sqlalchemy.ext.asyncio import AsyncEngine, create_async_engine

from yanshi_contracts.base import Service
from yanshi_runtime.database.base import ENGINE_OPTIONS, LEASE, Database
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import Outage
from yanshi_runtime.tasks import cancel_all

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
_DEADLOCK = "40P01"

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
    url: str, *, name: str, schema: str = "public", timeout_s: float | None = None, **pool: Any
) -> AsyncEngine:
    async def connect() -> Any:
        return await asyncpg.connect(
            url.replace("+asyncpg://", "://", 1),
            timeout=3,
            command_timeout=timeout_s,
            server_settings={"application_name": name, "search_path": schema},
        )

    return create_async_engine(
        "postgresql+asyncpg://", async_creator=connect, **ENGINE_OPTIONS, **pool
    )


def explain(error: BaseException) -> str:
    cause = error.orig if isinstance(error, DBAPIError) and error.orig else error
    return str(cause).partition("\n")[0] or type(cause).__name__


class PostgresDatabase(Database):
    has_replicas = True
    now_ms = literal_column(
        "CAST(extract(epoch FROM statement_timestamp()) * 1000 AS bigint)", BigInteger
    )

    def __init__(self, url: str, service: Service) -> None:
        schema = schema_of(service)
        same: dict[str, Any] = {"name": schema, "schema": schema, "timeout_s": 30}
        self._engine = postgres_engine(url, pool_size=4, max_overflow=0, pool_timeout=10, **same)
        # A connection of its own, since all the others may be waiting on a frozen replica.
        self._watch_engine = postgres_engine(url, pool_size=1, **same)
        self._watcher = asyncio.create_task(self._evict_frozen_replicas())
        self._writing: set[asyncio.Task[Any]] = set()

    async def read(self, work: Callable[[Tx], T]) -> T:
        return await self._transact(work)

    async def write(self, work: Callable[[Tx], T]) -> T:
        # As on SQLite, a write and its callbacks run even if the caller is cancelled.
        task = asyncio.create_task(self._transact(work))
        self._writing.add(task)
        task.add_done_callback(self._writing.discard)
        return await asyncio.shield(task)

    async def scrub(self) -> None:
        """Dead rows leave the server's files when its autovacuum reuses their space."""

    async def close(self) -> None:
        await cancel_all([self._watcher])
        await asyncio.gather(*self._writing, return_exceptions=True)
        await self._engine.dispose()
        await self._watch_engine.dispose()

    async def _transact(self, work: Callable[[Tx], T]) -> T:
        def run(connection: Connection) -> tuple[T, Tx]:
            with connection.begin():
                tx = Tx(connection)
                return tx.run([work])[0], tx

        while True:
            try:
                async with self._engine.connect() as connection:
                    result, tx = await connection.run_sync(run)
            except DRIVER_ERRORS as error:
                state = getattr(getattr(error, "orig", error), "sqlstate", None) or ""
                if state == _DEADLOCK:
                    continue
                if state.startswith(_BAD_DATA):
                    raise
                raise Outage(f"PostgreSQL cannot be used: {explain(error)}.") from None
            for callback in tx.callbacks:
                callback()
            return result

    async def _evict_frozen_replicas(self) -> None:
        while True:
            await asyncio.sleep(1)
            with contextlib.suppress(*DRIVER_ERRORS):
                async with self._watch_engine.begin() as connection:
                    await connection.execute(_EVICT_FROZEN_REPLICAS)
