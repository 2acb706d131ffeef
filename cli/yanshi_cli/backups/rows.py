"""Copies a service's rows from one database to another, of either kind."""

import importlib

from sqlalchemy import Connection, Table, insert, select

from yanshi_contracts.base import Service
from yanshi_runtime.database.tables import RuntimeRow

_ROWS_AT_ONCE = 1000


def tables_of(service: Service) -> list[Table]:
    own = importlib.import_module(f"yanshi_{service}.tables").Base.metadata
    return [*RuntimeRow.metadata.sorted_tables, *own.sorted_tables]


def copy_rows(service: Service, source: Connection, target: Connection) -> None:
    for table in tables_of(service):
        everything = select(table).execution_options(yield_per=_ROWS_AT_ONCE)
        for rows in source.execute(everything).mappings().partitions():
            target.execute(insert(table), [dict(row) for row in rows])
