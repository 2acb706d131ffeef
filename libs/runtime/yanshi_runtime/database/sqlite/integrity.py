"""Finds the SQLite files of a data folder that are missing, empty or damaged.

The folder `created/` holds an empty file for each service whose database was made. So a lost
database is told from one that a killed first start never came to.
"""

import sqlite3
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from pathlib import Path

from yanshi_contracts.common.base import STATEFUL_SERVICES, Service
from yanshi_contracts.common.words import Phrase, phrase
from yanshi_runtime.database.sqlite.database import DAMAGED, absence, error_code
from yanshi_runtime.errors import SetupError

INDEX_FOLDER = "index"
_CREATED = "created"


def sqlite_path(folder: Path, service: Service) -> Path:
    return folder.absolute() / f"{service}.sqlite3"


def file_fault(path: Path, *, check_indexes: bool = True) -> Phrase | None:
    """Reads every page of the database. Returns how the file is lost, or None if it is sound."""
    # Before connecting, since SQLite deletes the log of an empty file.
    if fault := absence(path):
        return fault
    damaged = phrase("runtime.database.damaged", name=path)
    check = "integrity_check" if check_indexes else "quick_check"
    try:
        with closing(sqlite3.connect(path)) as database:
            if database.execute(f"PRAGMA {check}(1)").fetchall() != [("ok",)]:
                return damaged
            if not database.execute("PRAGMA table_info(alembic_version)").fetchall():
                return phrase("runtime.database.empty", name=path)
    except UnicodeDecodeError:
        return damaged
    except sqlite3.Error as error:
        # A header that makes no sense gives the general code.
        if error_code(error) in (*DAMAGED, sqlite3.SQLITE_ERROR):
            return damaged
        raise SetupError("runtime.database.unwritable", path=path, cause=str(error)) from None
    return None


def lost_files(
    data_dir: Path, services: Iterable[Service], *, check_indexes: bool = True
) -> list[Phrase]:
    """Returns the fault of each database that was made and cannot be used."""
    made = _made_databases(data_dir)
    paths = [sqlite_path(data_dir, service) for service in services if service in made]
    return [fault for path in paths if (fault := file_fault(path, check_indexes=check_indexes))]


def describe_losses(faults: Sequence[Phrase]) -> Phrase:
    """Returns one line with each database's fault, and the cure."""
    return phrase("runtime.database.losses", losses=faults)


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
