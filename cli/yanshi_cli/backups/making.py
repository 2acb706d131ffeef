"""`yanshi backup`."""

import contextlib
import os
import tempfile
import zipfile
from pathlib import Path

from yanshi_cli.backups.home import home_of
from yanshi_contracts.base import STATEFUL_SERVICES
from yanshi_runtime.database.opening import sqlite_path
from yanshi_runtime.errors import SetupError
from yanshi_runtime.settings.root import Settings

MEDIA = "media"


def make_backup(settings: Settings, file: Path) -> None:
    """The file appears whole or not at all, and only its owner can read it."""
    home = home_of(settings)
    if file.exists():
        raise SetupError(f"{file} exists, and a backup never replaces a file. Pick another name.")
    if not home.has_data():
        where = "the database" if settings.database_url else settings.data_dir
        raise SetupError(f"There is nothing to back up in {where}. Check --config and --data.")
    try:
        with tempfile.TemporaryDirectory(prefix=".yanshi-backup-", dir=file.parent) as scratch:
            draft = Path(scratch) / "backup.zip"
            home.copy_to(draft.parent)
            draft.touch(mode=0o600)
            with draft.open("wb") as output:
                with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                    _fill(archive, draft.parent, settings.data_dir)
                output.flush()
                os.fsync(output.fileno())
            draft.replace(file)
    except OSError as error:
        raise SetupError(f"{file} cannot be written: {error.strerror}.") from None


def _fill(archive: zipfile.ZipFile, databases: Path, data_dir: Path) -> None:
    for service in STATEFUL_SERVICES:
        path = sqlite_path(databases, service)
        archive.write(path, path.name)
    for path in (data_dir / MEDIA).rglob("*"):
        # An erasure may take a file away meanwhile.
        with contextlib.suppress(FileNotFoundError):
            archive.write(path, path.relative_to(data_dir), zipfile.ZIP_STORED)
