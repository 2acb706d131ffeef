"""Takes a person out of everything that memory holds."""

from datetime import datetime

from sqlalchemy import delete, or_, select

from yanshi_contracts.erasure import PersonErased
from yanshi_memory.audience import room
from yanshi_memory.store import memories as memory_store
from yanshi_memory.store import relationships
from yanshi_memory.store.items import FORGOTTEN, blank
from yanshi_memory.tables import chats, items, memories, names
from yanshi_memory.times import to_ms
from yanshi_runtime.database.tables import holds
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure import bury
from yanshi_runtime.owner_chat import within_reach
from yanshi_runtime.settings.root import Settings


def erase(tx: Tx, erased: PersonErased) -> None:
    account, person = erased.account.removesuffix(FORGOTTEN), erased.person
    i, m = items.c, memories.c
    theirs = or_(i.sender == person, i.chat == person, holds(i.sources, person))
    heard_before = i.heard_ms <= to_ms(erased.at)
    blank(tx, i.account == account, theirs, heard_before, i.type != "note", purge=True)
    memory_store.remove(tx, m.account == account, or_(m.chat == person, holds(m.people, person)))
    relationships.remove(tx, account, person)
    rooms = select(chats.c.id).where(chats.c.account == account)
    named = or_(names.c.person == person, names.c.room == room(account, person))
    tx.execute(delete(names).where(named, names.c.room.in_(rooms)))


def erase_notices(settings: Settings, tx: Tx, erased: PersonErased) -> None:
    """Those that quote the person, in an owner's chat that is on another account."""
    i = items.c
    elsewhere = (within_reach(settings, erased.account, items), i.account != erased.account)
    theirs = (holds(i.sources, erased.person), i.heard_ms <= to_ms(erased.at))
    blank(tx, *elsewhere, *theirs, purge=True)


def forget(tx: Tx, account: str, person: str, now: datetime) -> None:
    """An erasure in memory alone, so the archive stays."""
    forgotten = PersonErased(account=account + FORGOTTEN, person=person, at=now)
    if bury(tx, forgotten):
        erase(tx, forgotten)
