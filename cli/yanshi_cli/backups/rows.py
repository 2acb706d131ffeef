"""Copies a service's rows from one database to another, of either kind."""

from sqlalchemy import Connection, Table, insert, select

_ROWS_AT_ONCE = 1000


def copy_rows(tables: list[Table], source: Connection, target: Connection) -> None:
    for table in tables:
        everything = select(table).execution_options(yield_per=_ROWS_AT_ONCE)
        for rows in source.execute(everything).mappings().partitions():
            target.execute(insert(table), [dict(row) for row in rows])
