"""Finds the SQLite files of a data folder that are missing, empty or damaged.

The folder `created/` holds an empty file for each service whose database was made. So a lost
database is told from one that a killed first start never came to.
"""

import sqlite3
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import closing, suppress
from pathlib import Path

from yanshi_contracts.common.base import STATEFUL_SERVICES, Service
from yanshi_runtime.database.sqlite import DAMAGED, absence, error_code
from yanshi_runtime.errors import SetupError

INDEX_FOLDER = "index"
_CREATED = "created"


def sqlite_path(folder: Path, service: Service) -> Path:
    return folder.absolute() / f"{service}.sqlite3"


def file_fault(path: Path, *, check_indexes: bool = True) -> str | None:
    """Return what is wrong with the database, such as "is missing", after reading every page."""
    # Before connecting, since SQLite deletes the log of an empty file.
    if fault := absence(path):
        return fault
    check = "integrity_check" if check_indexes else "quick_check"
    try:
        with closing(sqlite3.connect(path)) as database:
            if database.execute(f"PRAGMA {check}(1)").fetchall() != [("ok",)]:
                return "is damaged"
            if not database.execute("PRAGMA table_info(alembic_version)").fetchall():
                return "is empty"
    except UnicodeDecodeError:
        return "is damaged"
    except sqlite3.Error as error:
        # A header that makes no sense gives the general code.
        if error_code(error) in (*DAMAGED, sqlite3.SQLITE_ERROR):
            return "is damaged"
        raise SetupError(
            f"{path} cannot be used: {error}. Check that its disk has room, and can be written."
        ) from None
    return None


def lost_files(
    data_dir: Path, services: Iterable[Service], *, check_indexes: bool = True
) -> dict[str, str]:
    """Return the fault of each database that was made and cannot be used, by its path."""
    made = _made_databases(data_dir)
    paths = [sqlite_path(data_dir, service) for service in services if service in made]
    faults = {str(path): file_fault(path, check_indexes=check_indexes) for path in paths}
    return {path: fault for path, fault in faults.items() if fault}


def describe_losses(faults: Mapping[str, str]) -> str:
    """Return one line with each database's name, its fault, and the cure."""
    losses = "; ".join(f"{name} {fault}" for name, fault in faults.items())
    return (
        f"{losses}. Put it back, or run `yanshi restore` with a backup, which first saves what "
        "is left. With neither, see docs/reliability.md."
    )


def begin_record(data_dir: Path) -> None:
    """Make `created/` in one step, before any database is made."""
    if (data_dir / _CREATED).exists():
        return
    with tempfile.TemporaryDirectory(dir=data_dir / "run") as scratch:
        draft = Path(scratch) / _CREATED
        draft.mkdir()
        for service in _made_databases(data_dir):
            (draft / service).touch()
        # Another service that starts on this folder may have been quicker.
        with suppress(OSError):
            draft.rename(data_dir / _CREATED)


def record_created(data_dir: Path, service: Service) -> None:
    (data_dir / _CREATED / service).touch()


def _made_databases(data_dir: Path) -> set[Service]:
    # Read first: a database that another service makes meanwhile comes after `created/`.
    was_used = (data_dir / INDEX_FOLDER).exists() or any(
        absence(sqlite_path(data_dir, each)) is None for each in STATEFUL_SERVICES
    )
    if (data_dir / _CREATED).exists():
        return {each for each in STATEFUL_SERVICES if (data_dir / _CREATED / each).exists()}
    return set(STATEFUL_SERVICES) if was_used else set()
