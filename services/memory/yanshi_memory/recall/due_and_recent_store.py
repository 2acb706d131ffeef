"""The memories that come with every recall in a chat, whatever is being said."""

from datetime import datetime, timedelta

from sqlalchemy import and_, bindparam, or_, select

from yanshi_contracts.memory.memories import State
from yanshi_memory.tables import memories
from yanshi_runtime.database.transaction import Tx

MAX_ITEMS = 5
DUE_SOON = timedelta(hours=1)
OVERDUE_FOR = timedelta(days=7)

_m = memories.c
_IS_DUE = and_(_m.due_at <= bindparam("until"), _m.due_at > bindparam("since"))
_DUE_AND_RECENT = (
    select(_m.item, _m.due_at)
    .where(_m.room == bindparam("chat_key"), _m.state == State.ACTIVE.value, _m.item.is_not(None))
    .where(or_(_IS_DUE, _m.person == bindparam("person")))
    .order_by(_m.due_at.is_(None), _m.seq.desc())
    .limit(MAX_ITEMS)
)


def due_and_recent(tx: Tx, chat_key: int, person: str, now: datetime) -> dict[int, datetime | None]:
    """The items of promises that are due, with their times, then of the latest about `person`."""
    rows = tx.rows(
        _DUE_AND_RECENT,
        chat_key=chat_key,
        person=person,
        since=now - OVERDUE_FOR,
        until=now + DUE_SOON,
    )
    return {row.item: row.due_at for row in rows}
