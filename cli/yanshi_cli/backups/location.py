"""The place where a Yanshi keeps its SQL: a data folder, or a PostgreSQL server."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol, TypeVar

from yanshi_cli.backups.sqlite import SqliteFolder
from yanshi_contracts.common.base import Service
from yanshi_contracts.common.words import Phrase
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.settings.root import Settings

T = TypeVar("T")


class DataLocation(Protocol):
    def has_data(self) -> bool:
        """Return whether any service has anything here, sound or not."""

    def faults(self) -> list[Phrase]:
        """Return what is wrong with each database that cannot be backed up."""

    def copy_to(self, folder: Path) -> None:
        """Write one cut across all services, a SQLite file each, while they run."""

    def salvage_to(self, folder: Path) -> None:
        """Copy whatever is left of the stopped services' data. Sound data makes a whole backup."""

    def read_stopped(self, service: Service, query: Callable[[Tx], T]) -> T | None:
        """Read a stopped service's data, as this release's tables. None if that data is lost."""

    def stopped(self) -> AbstractContextManager[None]:
        """Keeps the services from starting during the block, and refuses if one is running."""

    def replace_with(self, folder: Path) -> None: ...


def data_location(settings: Settings) -> DataLocation:
    if settings.database_url is None:
        return SqliteFolder(settings.data_dir)
    from yanshi_cli.backups.postgres import PostgresServer

    return PostgresServer(settings.database_url.get_secret_value())
