"""Which schema a database should have, found without loading Alembic.

A revision is named by its file, `SERVICE_NNNN.py`, and each database holds two lines of them: the
runtime's and its service's.
"""

import importlib
from collections.abc import Collection
from importlib.resources import files
from pathlib import Path

from sqlalchemy import Column, Connection, MetaData, String, Table, insert, inspect, select

from yanshi_contracts.common.base import Service
from yanshi_runtime.database.tables import RuntimeRow
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import SetupError

VERSIONS = Table("alembic_version", MetaData(), Column("version_num", String(32), primary_key=True))


def revision_folders(service: Service) -> list[Path]:
    return [
        Path(str(files(f"yanshi_{owner}") / "migrations" / "versions"))
        for owner in ("runtime", service)
    ]


def tables_of(service: Service) -> list[Table]:
    return [*RuntimeRow.metadata.sorted_tables, *_own_metadata(service).sorted_tables]


def stored_revisions(connection: Connection) -> set[str]:
    if not inspect(connection).has_table(VERSIONS.name):
        return set()
    return set(connection.scalars(select(VERSIONS)))


def is_current(service: Service, stored: Collection[str]) -> bool:
    """Returns whether the schema needs no migration. Raises if a later release wrote it."""
    lines = _lines(service)
    if unknown := set(stored).difference(*lines):
        raise SetupError("runtime.database.newer_release", service=service, revision=min(unknown))
    return set(stored) == {line[-1] for line in lines}


def create_current(service: Service, tx: Tx) -> None:
    """Gives an empty database what all its revisions would, a second sooner than Alembic."""
    tx.expect_slow()
    for metadata in (RuntimeRow.metadata, _own_metadata(service), VERSIONS.metadata):
        metadata.create_all(tx.connection, checkfirst=False)
    tx.execute(insert(VERSIONS), [{"version_num": line[-1]} for line in _lines(service)])


def _own_metadata(service: Service) -> MetaData:
    metadata: MetaData = importlib.import_module(f"yanshi_{service}.tables").Base.metadata
    return metadata


def _lines(service: Service) -> list[list[str]]:
    return [sorted(file.stem for file in at.glob("*.py")) for at in revision_folders(service)]
