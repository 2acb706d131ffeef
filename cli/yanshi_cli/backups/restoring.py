"""`yanshi restore`. It moves nothing forward: at its next start, each service ends open work."""

import asyncio
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

from pydantic_core import to_json
from sqlalchemy import Connection, func, select
from sqlalchemy.exc import DBAPIError

from yanshi_cli.backups import media
from yanshi_cli.backups.home import Home, home_of
from yanshi_cli.backups.making import make_backup
from yanshi_cli.backups.present import Present, carry_to_ingest, carry_to_outbox, read_present
from yanshi_contracts.base import STATEFUL_SERVICES, Service
from yanshi_contracts.erasure import PersonErased
from yanshi_ingest.tables import messages
from yanshi_judge.chats import set_switch
from yanshi_runtime.bus import Bus
from yanshi_runtime.database.migrate import upgrade
from yanshi_runtime.database.opening import sqlite_path
from yanshi_runtime.database.sqlite import sqlite_engine
from yanshi_runtime.database.tables import journal, tombstones
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure import Tombstones
from yanshi_runtime.errors import Outage, SetupError
from yanshi_runtime.locks import sole_user
from yanshi_runtime.marks import RESTORE_UNSETTLED, RESTORED, set_mark
from yanshi_runtime.media_store import open_media_store
from yanshi_runtime.settings.root import Settings

_INDEX = "index"
_MAX_CLOCK_SKEW = timedelta(minutes=5)


def restore_backup(
    settings: Settings, file: Path, *, save_present_to: Path | None, paused: bool
) -> bool:
    """True if there was data, and it was saved first."""
    home, data_dir = home_of(settings), settings.data_dir
    with (
        sole_user(data_dir, "up"),
        home.stopped(),
        tempfile.TemporaryDirectory(dir=data_dir / "run") as scratch,
    ):
        staged = Path(scratch)
        _unpack(file, staged)
        horizon, erasures = _horizon(home), _erasures(home)
        for service in STATEFUL_SERVICES:
            with _editing(file, staged, service) as tx:
                _prepare(tx, service, horizon, erasures)
        present = home.look(Service.OUTBOX, read_present) or Present()
        with _editing(file, staged, Service.OUTBOX) as tx:
            logins = carry_to_outbox(tx, present)
        with _editing(file, staged, Service.INGEST) as tx:
            carry_to_ingest(tx, logins)
        if paused:
            with _editing(file, staged, Service.JUDGE) as tx:
                set_switch(tx, paused=True)
        saved = save_present_to is not None and home.has_data()
        if save_present_to is not None and saved:
            try:
                make_backup(settings, save_present_to)
            except SetupError as error:
                raise SetupError(
                    f"{error} To restore without saving them, add --discard."
                ) from None
        _replace(settings, home, file, staged)
    return saved


def _replace(settings: Settings, home: Home, file: Path, staged: Path) -> None:
    """Media comes before the rows that name it, and goes after them."""
    store = open_media_store(settings)
    with zipfile.ZipFile(file) as archive:
        try:
            # The server that `yanshi up` starts keeps nothing.
            if settings.nats_url is not None:
                asyncio.run(Bus(settings).wipe())
            asyncio.run(media.unpack_missing(archive, store))
            shutil.rmtree(settings.data_dir / _INDEX, ignore_errors=True)
            home.replace_with(staged)
            asyncio.run(media.remove_others(archive, store))
        except Outage as error:
            raise SetupError(f"{error} Mend that, and run the restore again.") from None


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
        raise SetupError(
            f"{file} cannot be unpacked: {error.strerror}. Nothing was changed."
        ) from None


def _horizon(home: Home) -> datetime:
    """Now, or later where the endpoint's clock runs ahead and has dated an answered message so."""
    now = datetime.now(UTC)
    newest = select(func.max(messages.c.at)).where(messages.c.at < now + _MAX_CLOCK_SKEW)
    return max(now, home.look(Service.INGEST, lambda connection: connection.scalar(newest)) or now)


def _erasures(home: Home) -> set[PersonErased]:
    """Every service has them all, so one damaged file loses none."""

    def read(connection: Connection) -> list[PersonErased]:
        return [PersonErased(**row) for row in connection.execute(select(tombstones)).mappings()]

    return {erased for service in STATEFUL_SERVICES for erased in home.look(service, read) or ()}


@contextmanager
def _editing(file: Path, folder: Path, service: Service) -> Iterator[Tx]:
    try:
        with sqlite_engine(sqlite_path(folder, service)).begin() as connection:
            connection.exec_driver_sql("BEGIN")
            yield Tx(connection)
    except DBAPIError:
        raise _not_a_backup(file) from None


def _prepare(tx: Tx, service: Service, horizon: datetime, erasures: set[PersonErased]) -> None:
    upgrade(tx.connection, service)
    for mark in (RESTORED, RESTORE_UNSETTLED):
        set_mark(tx, mark, horizon)
    known = Tombstones.load(tx)
    for erased in erasures:
        if not known.covers(erased.account, [erased.person], erased.at):
            tx.execute(journal.insert(), {"subject": erased.subject, "payload": to_json([erased])})


def _not_a_backup(file: Path) -> SetupError:
    return SetupError(f"{file} is not a Yanshi backup, or is damaged. Nothing was changed.")
