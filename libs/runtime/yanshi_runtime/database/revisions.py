"""Which schema a database should have, found without loading Alembic.

A revision is named by its file, `SERVICE_NNNN.py`, and each database holds two lines of them: the
runtime's and its service's.
"""

from collections.abc import Collection
from importlib.resources import files
from pathlib import Path

from sqlalchemy import Connection, inspect, text

from yanshi_contracts.base import Service
from yanshi_runtime.errors import SetupError


def revision_folders(service: Service) -> list[Path]:
    return [
        Path(str(files(f"yanshi_{owner}") / "migrations" / "versions"))
        for owner in ("runtime", service)
    ]


def stored_revisions(connection: Connection) -> set[str]:
    if not inspect(connection).has_table("alembic_version"):
        return set()
    return set(connection.scalars(text("SELECT version_num FROM alembic_version")))


def is_current(service: Service, stored: Collection[str]) -> bool:
    """False if it needs migrating. Raises if a later release wrote it."""
    lines = [sorted(file.stem for file in at.glob("*.py")) for at in revision_folders(service)]
    if unknown := set(stored).difference(*lines):
        raise SetupError(
            f"The {service} database is from a newer release (schema {min(unknown)}), and was not "
            "changed. Upgrade Yanshi, or restore a backup made by this release."
        )
    return set(stored) == {line[-1] for line in lines}
