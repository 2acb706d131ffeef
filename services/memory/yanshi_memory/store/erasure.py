"""Takes a person out of everything that memory holds."""

from sqlalchemy import delete, or_, select

from yanshi_contracts.erasure import PersonErased
from yanshi_memory.store.items import blank
from yanshi_memory.tables import chats, items, names
from yanshi_memory.times import to_ms
from yanshi_runtime.database.tables import holds
from yanshi_runtime.database.transaction import Tx


def erase(tx: Tx, erased: PersonErased) -> None:
    person, i = erased.person, items.c
    theirs = or_(i.sender == person, i.chat == person, holds(i.sources, person))
    blank(tx, i.account == erased.account, theirs, i.heard_ms <= to_ms(erased.at), purge=True)
    rooms = select(chats.c.id).where(chats.c.account == erased.account)
    tx.execute(delete(names).where(names.c.person == person, names.c.room.in_(rooms)))
