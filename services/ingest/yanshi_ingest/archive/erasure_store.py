"""Reads the tombstones that the erasure of a person has left."""

from datetime import datetime

from sqlalchemy import select

from yanshi_runtime.database.tables import tombstones
from yanshi_runtime.database.transaction import Tx


def tombstones_of(tx: Tx, person: str) -> set[tuple[str, str, datetime]]:
    """Returns the account, chat and time of each act that names the person."""
    query = select(tombstones.c.account, tombstones.c.chat, tombstones.c.at)
    rows = tx.rows(query.filter_by(message="", person=person))
    return {(row.account, row.chat, row.at) for row in rows}
