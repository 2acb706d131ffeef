"""The SQLite files of a data folder, as the source or the target of a backup."""

import shutil
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from sqlalchemy.exc import DBAPIError

from yanshi_contracts.common.base import STATEFUL_SERVICES, Service
from yanshi_contracts.common.words import Phrase
from yanshi_runtime.database.migrate import upgrade
from yanshi_runtime.database.opening import UNFINISHED_RESTORE, refuse_unfinished_restore
from yanshi_runtime.database.sqlite.database import absence, connect, sqlite_engine
from yanshi_runtime.database.sqlite.integrity import file_fault, sqlite_path
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import SetupError
from yanshi_runtime.service.locks import sole_user

T = TypeVar("T")

_PATIENCE_S = 60


class SqliteFolder:
    def __init__(self, data_dir: Path) -> None:
        self._data_dir = data_dir
        self._paths = {service: sqlite_path(data_dir, service) for service in STATEFUL_SERVICES}

    def has_data(self) -> bool:
        return bool(self._files())

    def faults(self) -> list[Phrase]:
        refuse_unfinished_restore(self._data_dir)
        return [fault for path in self._paths.values() if (fault := file_fault(path))]

    def copy_to(self, folder: Path) -> None:
        try:
            with ExitStack() as stack:
                readers = {
                    s: stack.enter_context(closing(connect(p))) for s, p in self._paths.items()
                }
                with self._writers_paused():
                    for reader in readers.values():
                        reader.execute("BEGIN")
                        reader.execute("SELECT count(*) FROM sqlite_master").fetchall()
                for service, reader in readers.items():
                    with closing(sqlite3.connect(sqlite_path(folder, service))) as copy:
                        reader.backup(copy)
        except sqlite3.Error as error:
            raise SetupError("cli.backups.not_copied", folder=self._data_dir, cause=error) from None

    def salvage_to(self, folder: Path) -> None:
        # Opening and closing a database folds its log in, so sound ones are a file each.
        for path in self._paths.values():
            if not absence(path):
                with suppress(sqlite3.Error):
                    connect(path).close()
        for file in self._files():
            shutil.copyfile(file, folder / file.name)

    def read_stopped(self, service: Service, query: Callable[[Tx], T]) -> T | None:
        if absence(self._paths[service]):
            return None
        try:
            with sqlite_engine(self._paths[service]).connect() as connection:
                # Never committed. The tables of a newer release are read as they are.
                connection.exec_driver_sql("BEGIN")
                with suppress(SetupError):
                    upgrade(connection, service)
                return query(Tx(connection))
        except DBAPIError:
            return None

    @contextmanager
    def stopped(self) -> Iterator[None]:
        with ExitStack() as stack:
            for service in STATEFUL_SERVICES:
                stack.enter_context(sole_user(self._data_dir, service))
            yield

    def replace_with(self, folder: Path) -> None:
        # Five renames are not one step, so nothing may start on the folder until all are made.
        marker = self._data_dir / UNFINISHED_RESTORE
        marker.touch()
        for service, path in self._paths.items():
            for suffix in ("-wal", "-shm"):
                path.with_name(path.name + suffix).unlink(missing_ok=True)
            sqlite_path(folder, service).replace(path)
        marker.unlink()

    def _files(self) -> list[Path]:
        """Return the databases and their logs, as far as they exist."""
        databases = [path for path in self._paths.values() if path.exists()]
        logs = [path.with_name(f"{path.name}-wal") for path in self._paths.values()]
        return databases + [log for log in logs if not absence(log)]

    @contextmanager
    def _writers_paused(self) -> Iterator[None]:
        """Holds every write lock for a moment, so that the reads begun meanwhile are one cut."""
        deadline = time.monotonic() + _PATIENCE_S
        while True:
            with ExitStack() as stack:
                try:
                    for path in self._paths.values():
                        lock = stack.enter_context(closing(sqlite3.connect(path, timeout=0.05)))
                        lock.execute("BEGIN IMMEDIATE")
                except sqlite3.OperationalError:
                    # A service may be waiting for a lock that we hold, so let go of them all.
                    if time.monotonic() > deadline:
                        raise
                else:
                    yield
                    return
            time.sleep(0.02)
