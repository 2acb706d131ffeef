"""A PostgreSQL database, as the source or the target of a backup."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from sqlalchemy import Connection, NullPool, func, select, text

from yanshi_cli.backups.rows import copy_rows, tables_of
from yanshi_contracts.base import STATEFUL_SERVICES, Service
from yanshi_runtime.database.migrate import upgrade, upgrade_sqlite
from yanshi_runtime.database.opening import sqlite_path
from yanshi_runtime.database.postgres import DRIVER_ERRORS, explain, postgres_engine, schema_of
from yanshi_runtime.database.revisions import is_current, stored_revisions
from yanshi_runtime.database.sqlite import sqlite_engine
from yanshi_runtime.errors import SetupError

T = TypeVar("T")

_RUNNING = text(
    "SELECT count(*) FROM pg_stat_activity"
    " WHERE datname = current_database() AND application_name = ANY(:names)"
)
_BECOME_OWNER = text(
    "SELECT set_config('role', pg_get_userbyid(nspowner), true) FROM pg_namespace"
    " WHERE nspname = :schema"
)


class PostgresHome:
    def __init__(self, url: str) -> None:
        self._url = url

    def has_data(self) -> bool:
        return all(self.look(service, stored_revisions) for service in STATEFUL_SERVICES)

    def copy_to(self, folder: Path) -> None:
        def copy(source: Connection) -> None:
            # One snapshot covers every schema, so it is one cut.
            source.execute(text("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"))
            for service in STATEFUL_SERVICES:
                _enter(source, service)
                if not is_current(service, stored_revisions(source)):
                    raise SetupError(
                        "The database is from an older release. Start Yanshi once first."
                    )
                upgrade_sqlite(sqlite_path(folder, service), service)
                with sqlite_engine(sqlite_path(folder, service)).begin() as target:
                    target.exec_driver_sql("BEGIN")
                    copy_rows(service, source, target)

        self._transact(copy)

    def look(self, service: Service, query: Callable[[Connection], T]) -> T | None:
        def look(connection: Connection) -> T | None:
            _enter(connection, service)
            return query(connection) if stored_revisions(connection) else None

        return self._transact(look)

    @contextmanager
    def stopped(self) -> Iterator[None]:
        names = [schema_of(service) for service in STATEFUL_SERVICES]
        if self._transact(lambda connection: connection.scalar(_RUNNING, {"names": names})):
            raise SetupError("Yanshi is running on this database. Stop every service first.")
        yield

    def replace_with(self, folder: Path) -> None:
        def replace(target: Connection) -> None:
            for service in STATEFUL_SERVICES:
                _enter_as_owner(target, service)
                upgrade(target, service)
                tables = tables_of(service)
                target.execute(text(f"TRUNCATE {', '.join(table.name for table in tables)}"))
                with sqlite_engine(sqlite_path(folder, service)).connect() as source:
                    copy_rows(service, source, target)
                for table in tables:
                    if (column := table.autoincrement_column) is not None:
                        sequence = func.pg_get_serial_sequence(table.name, column.name)
                        target.execute(select(func.setval(sequence, func.max(column))))

        self._transact(replace)

    def _transact(self, work: Callable[[Connection], T]) -> T:
        async def run() -> T:
            engine = postgres_engine(self._url, name="yanshi_backup", poolclass=NullPool)
            async with engine.begin() as connection:
                return await connection.run_sync(work)

        try:
            return asyncio.run(run())
        except DRIVER_ERRORS as error:
            raise SetupError(f"PostgreSQL: {explain(error)}. Nothing was changed.") from None


def _enter(connection: Connection, service: Service) -> None:
    connection.execute(text(f"SET LOCAL search_path = {schema_of(service)}"))


def _enter_as_owner(connection: Connection, service: Service) -> None:
    """Where each service has a role, the tables made here must be that role's."""
    schema = schema_of(service)
    connection.execute(text("SET LOCAL ROLE NONE"))
    if connection.scalar(_BECOME_OWNER, {"schema": schema}) is None:
        connection.execute(text(f"CREATE SCHEMA {schema}"))
    _enter(connection, service)
