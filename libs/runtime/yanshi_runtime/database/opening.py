"""Opens the services' databases, at the schema that this release expects."""

import json
from asyncio.subprocess import PIPE
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from pathlib import Path

from yanshi_contracts.common.base import Service
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.revisions import create_current, is_current, stored_revisions
from yanshi_runtime.database.sqlite import integrity
from yanshi_runtime.database.sqlite.database import SqliteDatabase
from yanshi_runtime.database.sqlite.integrity import sqlite_path
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import Outage, SetupError
from yanshi_runtime.processes.launcher import launched, python_module
from yanshi_runtime.service.locks import sole_user
from yanshi_runtime.settings.root import Settings

UNFINISHED_RESTORE = "restore-unfinished"
_MIGRATE = "yanshi_runtime.database.migrate"


def refuse_unfinished_restore(data_dir: Path) -> None:
    if (data_dir / UNFINISHED_RESTORE).exists():
        raise SetupError("runtime.database.restore_unfinished", folder=data_dir)


@asynccontextmanager
async def open_databases(
    settings: Settings, services: Sequence[Service]
) -> AsyncIterator[dict[Service, Database]]:
    refuse_unfinished_restore(settings.data_dir)
    async with AsyncExitStack() as stack:
        try:
            if settings.database_url is None:
                databases = await _open_sqlite(stack, settings.data_dir, services)
            else:
                url = settings.database_url.get_secret_value()
                databases = await _open_postgres(stack, url, services)
        except Outage as error:
            if settings.database_url:
                raise SetupError("runtime.database.check_url", failure=error.phrase) from None
            raise SetupError("runtime.database.check_folder", failure=error.phrase) from None
        except OSError as error:
            raise SetupError(
                "runtime.service.folder_unusable", folder=settings.data_dir, cause=error.strerror
            ) from None
        yield databases


async def _open_sqlite(
    stack: AsyncExitStack, data_dir: Path, services: Sequence[Service]
) -> dict[Service, Database]:
    for service in services:
        stack.enter_context(sole_user(data_dir, service))
    integrity.begin_record(data_dir)
    if lost := integrity.lost_files(data_dir, services, check_indexes=False):
        raise SetupError(integrity.describe_losses(lost))
    databases: dict[Service, Database] = {}
    outdated = {}
    for service in services:
        path = sqlite_path(data_dir, service)
        database = databases[service] = SqliteDatabase(path)
        stack.push_async_callback(database.close)
        if not (stored := await database.read(_stored_revisions)):
            await database.write(partial(create_current, service))
        elif not is_current(service, stored):
            outdated[service] = str(path)
        integrity.record_created(data_dir, service)
    if outdated:
        await _migrate(outdated)
    return databases


async def _open_postgres(
    stack: AsyncExitStack, url: str, services: Sequence[Service]
) -> dict[Service, Database]:
    from yanshi_runtime.database.postgres.database import PostgresDatabase
    from yanshi_runtime.database.postgres.integrity import lost_schemas, record_if_complete

    databases: dict[Service, Database] = {}
    outdated = {}
    for service in services:
        database = databases[service] = PostgresDatabase(url, service)
        stack.push_async_callback(database.close)
        stored = await database.read(_stored_revisions)
        if not stored and (lost := await database.read(lambda tx: lost_schemas(tx.connection))):
            raise SetupError(integrity.describe_losses(lost))
        if not is_current(service, stored):
            outdated[service] = url
    if outdated:
        await _migrate(outdated)
    for opened in databases.values():
        await opened.write(record_if_complete)
    return databases


def _stored_revisions(tx: Tx) -> set[str]:
    return stored_revisions(tx.connection)


async def _migrate(places: dict[Service, str]) -> None:
    # The last line of its errors is the cause, and is told below in place of a line in the log.
    async with launched(_MIGRATE, python_module(_MIGRATE), stdin=PIPE) as child:
        child.expect_end()
        await child.exchange(json.dumps(places).encode())
    if child.process.returncode:
        cause = child.errors.strip().rpartition("\n")[2]
        raise SetupError("runtime.database.not_migrated", cause=cause)
