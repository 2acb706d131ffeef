"""Gives all that is remembered of a group to the id under which the group goes on."""

from sqlalchemy import case, delete, select, update

from yanshi_contracts.ingest.messages import ChatMoved
from yanshi_memory.items.chat_store import ensure
from yanshi_memory.tables import (
    WAITING,
    NameRow,
    NoteRow,
    items,
    manners,
    memories,
    names,
    notes,
    relationships,
)
from yanshi_runtime.database.transaction import Tx


def move(tx: Tx, account: str, moved: ChatMoved) -> None:
    old, new = ensure(tx, account, moved.old), ensure(tx, account, moved.new)
    place = {"room": new, "chat": moved.new}
    i, taken = items.c, items.alias()
    is_free = ~select(taken.c.id).where(taken.c.room == new, taken.c.key == i.key).exists()
    # A point is filed under its chat, so it is indexed again.
    again = {"indexed_as": WAITING, "embedded_as": case((i.embedded_as.is_not(None), WAITING))}
    tx.execute(update(items).where(i.room == old, i.text != "", is_free).values(**place, **again))
    tx.execute(update(memories).where(memories.c.room == old).values(place))
    known = tx.rows_as(NameRow, select(names).where(names.c.room == old))
    tx.insert_new(names, [{"room": new, "person": row.person, "name": row.name} for row in known])
    tx.execute(delete(names).where(names.c.room == old))
    _move_manners(tx, account, moved)
    for note in tx.rows_as(NoteRow, select(notes).filter_by(account=account)):
        if moved.old in note.chats:
            chats = [moved.new if chat == moved.old else chat for chat in note.chats]
            tx.execute(update(notes).filter_by(seq=note.seq).values(chats=chats))


def _move_manners(tx: Tx, account: str, moved: ChatMoved) -> None:
    newer = manners.alias()
    of_account = select(relationships.c.seq).filter_by(account=account)
    has_newer = select(newer.c.relationship).where(newer.c.chat == moved.new)
    whose = manners.c.relationship
    theirs = update(manners).where(whose.in_(of_account), whose.not_in(has_newer))
    tx.execute(theirs.where(manners.c.chat == moved.old).values(chat=moved.new))
