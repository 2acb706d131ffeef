"""The ranges of imported lines that memory has yet to hear of."""

from sqlalchemy import func, select

from yanshi_ingest.tables import unannounced
from yanshi_runtime.database.transaction import Tx

_u = unannounced.c


def backlog(tx: Tx) -> int:
    return int(tx.scalar(select(func.sum(_u.last_seq - _u.after_seq))) or 0)
