"""The ranges of imported lines that memory has yet to hear of."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import delete, func, insert, select, update

from yanshi_contracts.common.base import Event
from yanshi_ingest.tables import MessageRow, UnannouncedRow, messages, unannounced
from yanshi_runtime.database.tables import journal
from yanshi_runtime.database.transaction import Tx

_m, _u = messages.c, unannounced.c


def backlog(tx: Tx) -> int:
    return int(tx.scalar(select(func.sum(_u.last_seq - _u.after_seq))) or 0)


def add(tx: Tx, account: str, chat: str, after_seq: int, last_seq: int, at: datetime) -> None:
    span = {"after_seq": after_seq, "last_seq": last_seq}
    tx.execute(insert(unannounced).values(account=account, chat=chat, at=at, **span))


def oldest(tx: Tx) -> UnannouncedRow | None:
    return tx.row_as(UnannouncedRow, select(unannounced).order_by(_u.seq).limit(1))


def take(tx: Tx, span: UnannouncedRow, limit: int) -> Sequence[MessageRow]:
    """Returns the range's next lines, and takes them off it."""
    rows = tx.rows_as(
        MessageRow,
        select(messages)
        .where(_m.account == span.account, _m.chat == span.chat, _m.imported)
        .where(_m.seq > span.after_seq, _m.seq <= span.last_seq)
        .order_by(_m.seq)
        .limit(limit),
    )
    if len(rows) < limit:
        tx.execute(delete(unannounced).where(_u.seq == span.seq))
    else:
        tx.execute(update(unannounced).where(_u.seq == span.seq).values(after_seq=rows[-1].seq))
    return rows


def count_unhandled(tx: Tx, *kinds: type[Event]) -> int:
    """Counts the batches of these events that some consumer has yet to handle."""
    return tx.count(journal, journal.c.subject.in_([kind.subject for kind in kinds]))
