"""A PostgreSQL database, as the source or the target of a backup."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TypeVar

from sqlalchemy import Connection, NullPool, Table, func, insert, inspect, select, text
from sqlalchemy.exc import ProgrammingError

from yanshi_contracts.common.base import STATEFUL_SERVICES, Service
from yanshi_contracts.common.words import Phrase
from yanshi_runtime.database.migrate import upgrade, upgrade_sqlite
from yanshi_runtime.database.postgres.database import (
    DRIVER_ERRORS,
    explain,
    postgres_engine,
    schema_of,
)
from yanshi_runtime.database.postgres.integrity import absent_schemas
from yanshi_runtime.database.revisions import VERSIONS, is_current, stored_revisions, tables_of
from yanshi_runtime.database.sqlite.database import sqlite_engine
from yanshi_runtime.database.sqlite.integrity import sqlite_path
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import SetupError

T = TypeVar("T")

_ROWS_AT_ONCE = 1000
_RUNNING = text(
    "SELECT count(*) FROM pg_stat_activity"
    " WHERE datname = current_database() AND application_name = ANY(:names)"
)
_BECOME_OWNER = text(
    "SELECT set_config('role', pg_get_userbyid(nspowner), true) FROM pg_namespace"
    " WHERE nspname = :schema"
)


class PostgresServer:
    def __init__(self, url: str) -> None:
        self._url = url

    def has_data(self) -> bool:
        return len(self.faults()) < len(STATEFUL_SERVICES)

    def faults(self) -> list[Phrase]:
        return self._transact(absent_schemas)

    def copy_to(self, folder: Path) -> None:
        def copy(source: Connection) -> None:
            # One snapshot covers every schema, so it is one cut.
            source.execute(text("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"))
            for service in STATEFUL_SERVICES:
                _enter(source, service)
                if not is_current(service, stored_revisions(source)):
                    raise SetupError("cli.backups.older_release")
                _copy_out(service, tables_of(service), source, folder)

        self._transact(copy)

    def salvage_to(self, folder: Path) -> None:
        def copy(service: Service, source: Connection) -> None:
            if _enter_upgraded(source, service):
                _copy_out(service, _tables_left(source, service), source, folder)

        for service in STATEFUL_SERVICES:
            self._transact(partial(copy, service), commit=False)

    def read_stopped(self, service: Service, query: Callable[[Tx], T]) -> T | None:
        def read_stopped(connection: Connection) -> T | None:
            try:
                return query(Tx(connection)) if _enter_upgraded(connection, service) else None
            except ProgrammingError:  # A table is gone.
                return None

        return self._transact(read_stopped, commit=False)

    @contextmanager
    def stopped(self) -> Iterator[None]:
        names = [schema_of(service) for service in STATEFUL_SERVICES]
        if self._transact(lambda connection: connection.scalar(_RUNNING, {"names": names})):
            raise SetupError("cli.backups.still_running")
        yield

    def replace_with(self, folder: Path) -> None:
        def replace(target: Connection) -> None:
            for service in STATEFUL_SERVICES:
                _enter_as_owner(target, service)
                tables = tables_of(service)
                _drop_if_incomplete(target, service)
                upgrade(target, service)
                target.execute(text(f"TRUNCATE {', '.join(table.name for table in tables)}"))
                with sqlite_engine(sqlite_path(folder, service)).connect() as source:
                    _copy_rows(tables, source, target)
                for table in tables:
                    if (column := table.autoincrement_column) is not None:
                        sequence = func.pg_get_serial_sequence(table.name, column.name)
                        target.execute(select(func.setval(sequence, func.max(column))))

        self._transact(replace)

    def _transact(self, work: Callable[[Connection], T], *, commit: bool = True) -> T:
        async def run() -> T:
            engine = postgres_engine(self._url, name="yanshi_backup", poolclass=NullPool)
            async with engine.begin() if commit else engine.connect() as connection:
                return await connection.run_sync(work)

        try:
            return asyncio.run(run())
        except DRIVER_ERRORS as error:
            raise SetupError("cli.backups.postgres_failed", cause=explain(error)) from None


def _copy_out(service: Service, tables: list[Table], source: Connection, folder: Path) -> None:
    path = sqlite_path(folder, service)
    upgrade_sqlite(path, service)
    with sqlite_engine(path).begin() as target:
        target.exec_driver_sql("BEGIN")
        # A revision may have put in rows of its own.
        for table in reversed(tables):
            target.execute(table.delete())
        _copy_rows(tables, source, target)


def _copy_rows(tables: list[Table], source: Connection, target: Connection) -> None:
    for table in tables:
        everything = select(table).execution_options(yield_per=_ROWS_AT_ONCE)
        for rows in source.execute(everything).mappings().partitions():
            target.execute(insert(table), [dict(row) for row in rows])


def _tables_left(connection: Connection, service: Service) -> list[Table]:
    names = inspect(connection).get_table_names(schema_of(service))
    return [table for table in tables_of(service) if table.name in names]


def _drop_if_incomplete(connection: Connection, service: Service) -> None:
    """Drop the tables of a schema that lost some, so that the migrations make all again."""
    if stored_revisions(connection):
        upgrade(connection, service)
        if _tables_left(connection, service) == tables_of(service):
            return
    names = ", ".join(table.name for table in (VERSIONS, *tables_of(service)))
    connection.execute(text(f"DROP TABLE IF EXISTS {names}"))


def _enter_upgraded(connection: Connection, service: Service) -> bool:
    """Enter the schema, and bring it to this release's tables. False if it has no tables."""
    _enter_as_owner(connection, service)
    if stored_revisions(connection):
        upgrade(connection, service)
    return bool(_tables_left(connection, service))


def _enter(connection: Connection, service: Service) -> None:
    connection.execute(text(f"SET LOCAL search_path = {schema_of(service)}"))


def _enter_as_owner(connection: Connection, service: Service) -> None:
    """Enters the schema as the role that owns it, so that new tables are that role's."""
    schema = schema_of(service)
    connection.execute(text("SET LOCAL ROLE NONE"))
    if connection.scalar(_BECOME_OWNER, {"schema": schema}) is None:
        connection.execute(text(f"CREATE SCHEMA {schema}"))
    _enter(connection, service)
