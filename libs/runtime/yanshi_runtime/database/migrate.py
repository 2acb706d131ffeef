"""Runs Alembic. It is a process of its own, so that a service never carries Alembic's memory.

Standard input holds the job as JSON, which keeps a database's password out of the process list.
"""

import asyncio
import json
import os
import sys
from importlib.resources import files
from pathlib import Path

from alembic import command
from alembic.config import Config
from sqlalchemy import Connection, text

from yanshi_contracts.common.base import Service
from yanshi_runtime.database.revisions import is_current, revision_folders, stored_revisions
from yanshi_runtime.database.sqlite.database import sqlite_engine


def alembic_config(service: Service, connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    for option, value in {
        "script_location": str(files("yanshi_runtime") / "migrations"),
        "path_separator": "os",
        "version_locations": os.pathsep.join(map(str, revision_folders(service))),
    }.items():
        config.set_main_option(option, value.replace("%", "%%"))
    return config


def upgrade(connection: Connection, service: Service) -> None:
    """Migrates inside the caller's transaction, so that a crash leaves the old schema whole."""
    if not is_current(service, stored_revisions(connection)):
        command.upgrade(alembic_config(service, connection), "heads")


def upgrade_sqlite(path: Path, service: Service) -> None:
    with sqlite_engine(path).begin() as connection:
        connection.exec_driver_sql("BEGIN IMMEDIATE")
        upgrade(connection, service)


async def upgrade_postgres(url: str, service: Service) -> None:
    from yanshi_runtime.database.postgres.database import postgres_engine, schema_of

    schema = schema_of(service)
    engine = postgres_engine(url, name="yanshi_migrate", schema=schema)
    async with engine.begin() as connection:
        # Replicas that start together take turns, and the later ones find nothing to do.
        await connection.execute(text("SELECT pg_advisory_xact_lock(hashtext(:s))"), {"s": schema})
        # A role that was given its schema may lack the right to create one.
        if await connection.scalar(text("SELECT current_schema()")) is None:
            await connection.execute(text(f"CREATE SCHEMA IF NOT EXISTS {schema}"))
        await connection.run_sync(upgrade, service)
    await engine.dispose()


def main() -> None:
    for name, place in json.load(sys.stdin).items():
        try:
            if place.startswith("postgres"):
                asyncio.run(upgrade_postgres(place, Service(name)))
            else:
                upgrade_sqlite(Path(place), Service(name))
        except Exception as error:
            sys.exit(f"{name}: {str(getattr(error, 'orig', error)).splitlines()[0]}")


if __name__ == "__main__":
    main()
