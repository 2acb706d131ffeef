"""`yanshi backup`."""

import asyncio
import os
import shutil
import tempfile
import time
import zipfile
from collections.abc import Callable
from pathlib import Path

from yanshi_cli.backups import media
from yanshi_cli.backups.location import data_location
from yanshi_runtime.database.sqlite.integrity import describe_losses
from yanshi_runtime.errors import Outage, SetupError
from yanshi_runtime.media.store import open_media_store
from yanshi_runtime.settings.root import Settings

DATED_NAME = "yanshi-%Y%m%d-%H%M%S.zip"

_DATED = f"yanshi-{'[0-9]' * 8}-{'[0-9]' * 6}.zip"
_SCRATCH = ".yanshi-backup-"
_ABANDONED_AFTER_S = 24 * 3600


def make_backup(settings: Settings, file: Path) -> None:
    """Write a backup, unless a database is missing, empty or damaged."""
    location = data_location(settings)
    if not location.has_data():
        where = "PostgreSQL" if settings.database_url else settings.data_dir
        raise SetupError("cli.backups.no_data", where=where)
    if faults := location.faults():
        raise SetupError("cli.backups.not_made", cause=describe_losses(faults))
    write_zip(settings, file, location.copy_to)


def write_zip(settings: Settings, file: Path, copy_databases_to: Callable[[Path], None]) -> None:
    """Pack the databases and the media. The file appears whole, and only its owner can read it."""
    _refuse_to_replace(file)
    try:
        with tempfile.TemporaryDirectory(prefix=_SCRATCH, dir=file.parent) as scratch:
            draft, databases = Path(scratch) / "backup.zip", Path(scratch) / "databases"
            databases.mkdir()
            copy_databases_to(databases)
            draft.touch(mode=0o600)
            with draft.open("wb") as output:
                with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                    _fill(archive, databases, settings)
                output.flush()
                os.fsync(output.fileno())
            _refuse_to_replace(file)
            draft.replace(file)
    except OSError as error:
        raise SetupError("cli.not_written", file=file, cause=error.strerror) from None
    except Outage as error:
        raise SetupError("cli.backups.not_made", cause=error.phrase) from None


def keep_newest(folder: Path, count: int) -> None:
    """Deletes all but the newest dated backups, and what a killed backup left behind."""
    for old in sorted(folder.glob(_DATED))[:-count]:
        old.unlink()
    for scratch in folder.glob(f"{_SCRATCH}*"):
        if scratch.stat().st_mtime < time.time() - _ABANDONED_AFTER_S:
            shutil.rmtree(scratch)


def _refuse_to_replace(file: Path) -> None:
    if file.exists():
        raise SetupError("cli.backups.file_exists", file=file)


def _fill(archive: zipfile.ZipFile, databases: Path, settings: Settings) -> None:
    for path in sorted(databases.iterdir()):
        archive.write(path, path.name)
    asyncio.run(media.pack(open_media_store(settings), archive))
