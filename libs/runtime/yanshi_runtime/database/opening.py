"""Opens the services' databases, at the schema that this release expects."""

import asyncio
import json
import sys
from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from pathlib import Path

from yanshi_contracts.base import Service
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.revisions import create_current, is_current, stored_revisions
from yanshi_runtime.database.sqlite import SqliteDatabase
from yanshi_runtime.errors import Outage, SetupError
from yanshi_runtime.locks import sole_user
from yanshi_runtime.settings.root import Settings

UNFINISHED_RESTORE = "restore-unfinished"


def sqlite_path(folder: Path, service: Service) -> Path:
    return folder.absolute() / f"{service}.sqlite3"


@asynccontextmanager
async def open_databases(
    settings: Settings, services: Iterable[Service]
) -> AsyncIterator[dict[Service, Database]]:
    if (settings.data_dir / UNFINISHED_RESTORE).exists():
        raise SetupError(f"A restore into {settings.data_dir} was cut short. Run it again.")
    async with AsyncExitStack() as stack:
        databases: dict[Service, Database] = {}
        outdated: dict[Service, str] = {}
        for service in services:
            database: Database
            if settings.database_url is None:
                stack.enter_context(sole_user(settings.data_dir, service))
                path = sqlite_path(settings.data_dir, service)
                place, database = str(path), SqliteDatabase(path)
            else:
                from yanshi_runtime.database.postgres import PostgresDatabase

                place = settings.database_url.get_secret_value()
                database = PostgresDatabase(place, service)
            stack.push_async_callback(database.close)
            databases[service] = database
            try:
                stored = await database.read(lambda tx: stored_revisions(tx.connection))
            except Outage as error:
                cure = "database_url" if settings.database_url else "the data folder and its disk"
                raise SetupError(f"{error} Check {cure}.") from None
            if not stored and settings.database_url is None:
                await database.write(partial(create_current, service))
            elif not is_current(service, stored):
                outdated[service] = place
        if outdated:
            await _migrate(outdated)
        yield databases


async def _migrate(places: dict[Service, str]) -> None:
    pipe = asyncio.subprocess.PIPE
    child = await asyncio.create_subprocess_exec(
        sys.executable, "-Pm", "yanshi_runtime.database.migrate", stdin=pipe, stderr=pipe
    )
    _, errors = await child.communicate(json.dumps(places).encode())
    if child.returncode:
        cause = errors.decode(errors="replace").strip().rpartition("\n")[2]
        raise SetupError(f"A database could not be migrated, and keeps its old schema: {cause}")
