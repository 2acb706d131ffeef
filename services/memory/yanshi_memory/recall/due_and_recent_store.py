"""The memories that come with every recall in a chat, whatever is being said."""

from datetime import datetime, timedelta

from sqlalchemy import and_, bindparam, or_, select, union_all

from yanshi_contracts.memory.memories import State, Subject
from yanshi_memory.tables import memories
from yanshi_runtime.database.transaction import Tx

MAX_ITEMS = 5
MAX_OF_OWNER = 3
DUE_SOON = timedelta(hours=1)
OVERDUE_FOR = timedelta(days=7)

_m = memories.c
_IS_DUE = and_(_m.due_at <= bindparam("until"), _m.due_at > bindparam("since"))
_RECALLED_HERE = select(_m.item, _m.due_at).where(
    _m.room == bindparam("chat_key"), _m.state == State.ACTIVE.value, _m.item.is_not(None)
)
_DUE_OR_OF_PERSON = (
    _RECALLED_HERE.where(or_(_IS_DUE, _m.person == bindparam("person")))
    .order_by(_m.due_at.is_(None), _m.seq.desc())
    .limit(MAX_ITEMS)
)
_OF_OWNER = (
    _RECALLED_HERE.where(_m.person.is_(None), _m.subject == Subject.OWNER.value)
    .order_by(_m.seq.desc())
    .limit(MAX_OF_OWNER)
)
_DUE_AND_RECENT = union_all(select(_DUE_OR_OF_PERSON.subquery()), select(_OF_OWNER.subquery()))


def due_and_recent(tx: Tx, chat_key: int, person: str, now: datetime) -> dict[int, datetime | None]:
    """Returns the items of due promises with their times, and the latest of `person` and owner."""
    since, until = now - OVERDUE_FOR, now + DUE_SOON
    rows = tx.rows(_DUE_AND_RECENT, chat_key=chat_key, person=person, since=since, until=until)
    return {row.item: row.due_at for row in rows}
