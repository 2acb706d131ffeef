"""Keeps the number of archived messages, so that no scrape or audit counts the archive."""

from sqlalchemy import delete, func, insert, select

from yanshi_ingest.tables import messages, size_changes
from yanshi_runtime.database.transaction import Tx

_ADD = insert(size_changes)
_TOTAL = select(func.sum(size_changes.c.rows))


def note_change(tx: Tx, rows: int) -> None:
    """Call this with each insert into `messages`, and with a negative number for each delete."""
    if rows:
        tx.execute(_ADD, {"rows": rows})


def fold_changes(tx: Tx) -> None:
    """Replace the changes by one row with their sum."""
    if tx.count(size_changes) > 1:
        folded = tx.rows(delete(size_changes).returning(size_changes.c.rows))
        note_change(tx, sum(rows for (rows,) in folded))


def count_archived(tx: Tx) -> int:
    """Return how many messages are stored and not erased."""
    return int(tx.scalar(_TOTAL) or 0) - tx.count(messages, messages.c.erased_at.is_not(None))
