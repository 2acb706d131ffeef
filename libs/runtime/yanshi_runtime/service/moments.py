"""Named moments that a service must not forget."""

from datetime import datetime

from sqlalchemy import delete, select

from yanshi_runtime.database.tables import marks
from yanshi_runtime.database.transaction import Tx

RESTORED = "restored"
"""Nothing dated or due up to this moment is acted on."""
RESTORE_UNSETTLED = "restore unsettled"
"""Present from a restore until the service's next start has ended the work that it left open."""


def get_moment(tx: Tx, name: str) -> datetime | None:
    at: datetime | None = tx.scalar(select(marks.c.at).where(marks.c.name == name))
    return at


def set_moment(tx: Tx, name: str, at: datetime) -> None:
    tx.upsert(marks, [{"name": name, "at": at}])


def clear_moment(tx: Tx, name: str) -> bool:
    """Deletes the moment, and returns whether it was there."""
    return tx.execute(delete(marks).where(marks.c.name == name)).rowcount == 1
