"""`yanshi restore`. It moves nothing forward: at its next start, each service ends open work."""

import asyncio
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from sqlalchemy.exc import DBAPIError

import yanshi_ingest.restore
import yanshi_judge.restore
import yanshi_outbox.restore
from yanshi_cli.backups import media
from yanshi_cli.backups.backup import write_zip
from yanshi_cli.backups.location import DataLocation, data_location
from yanshi_cli.backups.withdrawals import acts_in, journal_missing
from yanshi_contracts.common.base import STATEFUL_SERVICES, Service
from yanshi_contracts.common.erasure import WordsWithdrawn
from yanshi_contracts.common.words import phrase
from yanshi_runtime.database.migrate import upgrade
from yanshi_runtime.database.sqlite.database import sqlite_engine
from yanshi_runtime.database.sqlite.integrity import INDEX_FOLDER, file_fault, sqlite_path
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import Outage, SetupError
from yanshi_runtime.media.store import open_media_store
from yanshi_runtime.messaging.bus import Bus
from yanshi_runtime.service.locks import sole_user
from yanshi_runtime.service.moments import RESTORE_UNSETTLED, RESTORED, set_moment
from yanshi_runtime.service.restore import Restore, RestoreHook
from yanshi_runtime.settings.root import Settings

# In this order, since ingest's hook needs the logins that the outbox's kept.
_HOOKS: dict[Service, RestoreHook] = {
    Service.OUTBOX: yanshi_outbox.restore.on_restore,
    Service.INGEST: yanshi_ingest.restore.on_restore,
    Service.JUDGE: yanshi_judge.restore.on_restore,
}


def restore_backup(
    settings: Settings, file: Path, *, save_replaced_to: Path | None, paused: bool
) -> bool:
    """Replace all data with the backup's. Return whether there was data that was saved first."""
    location, data_dir = data_location(settings), settings.data_dir
    with (
        sole_user(data_dir, "up"),
        location.stopped(),
        tempfile.TemporaryDirectory(dir=data_dir / "run") as scratch,
    ):
        staged = Path(scratch)
        _unpack(file, staged)
        for service in STATEFUL_SERVICES:
            with _editing(file, staged, service) as tx:
                upgrade(tx.connection, service)
        saved = save_replaced_to is not None and _save_replaced(
            settings, location, file, save_replaced_to
        )
        restore = Restore(paused=paused, horizon=datetime.now(UTC))
        for service, hook in _HOOKS.items():
            with _editing(file, staged, service) as tx:
                hook(tx, partial(location.read_stopped, service), restore)
        erasures = acts_in(location)
        for service in STATEFUL_SERVICES:
            with _editing(file, staged, service) as tx:
                _prepare(tx, restore.horizon, erasures)
        _replace(settings, location, file, staged)
    return saved


def _save_replaced(settings: Settings, location: DataLocation, backup: Path, target: Path) -> bool:
    """Save whatever the restore would overwrite, damaged or not. False if there is nothing."""
    try:
        with zipfile.ZipFile(backup) as archive:
            other_media = asyncio.run(media.not_packed(archive, open_media_store(settings)))
        if not (location.has_data() or other_media):
            return False
        write_zip(settings, target, location.salvage_to)
    except (SetupError, Outage) as error:
        raise SetupError("cli.backups.replaced_not_saved", cause=error.phrase) from None
    return True


def _replace(settings: Settings, location: DataLocation, file: Path, staged: Path) -> None:
    """Replaces the data. Media comes before the rows that name it, and goes after them."""
    store = open_media_store(settings)
    with zipfile.ZipFile(file) as archive:
        try:
            # The server that `yanshi up` starts keeps nothing.
            if settings.nats_url is not None:
                asyncio.run(Bus(settings).wipe())
            asyncio.run(media.unpack_missing(archive, store))
            shutil.rmtree(settings.data_dir / INDEX_FOLDER, ignore_errors=True)
            location.replace_with(staged)
            asyncio.run(media.remove_others(archive, store))
        except Outage as error:
            raise SetupError("cli.backups.interrupted", cause=error.phrase) from None


def _unpack(file: Path, folder: Path) -> None:
    try:
        with zipfile.ZipFile(file) as archive:
            for service in STATEFUL_SERVICES:
                archive.extract(sqlite_path(folder, service).name, folder)
            if archive.testzip() is not None:
                raise _not_a_backup(file)
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError):
        raise _not_a_backup(file) from None
    except OSError as error:
        raise SetupError("cli.backups.not_unpacked", file=file, cause=error.strerror) from None
    for service in STATEFUL_SERVICES:
        path = sqlite_path(folder, service)
        if fault := file_fault(path):
            member = phrase("cli.backups.member", name=path.name, file=file)
            raise SetupError("cli.backups.faulty_member", fault=phrase(fault.code, name=member))


@contextmanager
def _editing(file: Path, folder: Path, service: Service) -> Iterator[Tx]:
    try:
        with sqlite_engine(sqlite_path(folder, service)).begin() as connection:
            connection.exec_driver_sql("BEGIN")
            yield Tx(connection)
    except DBAPIError:
        raise _not_a_backup(file) from None


def _prepare(tx: Tx, horizon: datetime, erasures: set[WordsWithdrawn]) -> None:
    for name in (RESTORED, RESTORE_UNSETTLED):
        set_moment(tx, name, horizon)
    journal_missing(tx, erasures)


def _not_a_backup(file: Path) -> SetupError:
    return SetupError("cli.backups.not_a_backup", file=file)
