"""Takes out imported lines whose import was undone, and all that was learnt from them."""

from collections.abc import Sequence

from sqlalchemy import delete, select, tuple_, update

from yanshi_contracts.ingest.history import ImportUndone
from yanshi_memory.items.store import blank
from yanshi_memory.items.times import to_ms
from yanshi_memory.memories import store as memories
from yanshi_memory.recall.audience import MESSAGE, chat_key_of
from yanshi_memory.tables import items, names
from yanshi_runtime.database.transaction import Tx

_i = items.c


def take_out(tx: Tx, events: Sequence[ImportUndone]) -> None:
    tx.expect_slow()
    chat_keys = {chat_key_of(each.account, each.chat) for each in events}
    tx.lock(set(map(str, chat_keys)))
    for each in events:
        named = (
            _i.room == chat_key_of(each.account, each.chat),
            _i.key.in_(each.ids),
            _i.type == MESSAGE,
        )
        # A second delivery must spare a later import, and what was revoked keeps its key.
        held = select(_i.id).where(*named, _i.heard_ms <= to_ms(each.at), _i.text != "")
        chosen = _i.id.in_([id for (id,) in tx.rows(held)])
        blank(tx, chosen)
        # With no key, they do not stand in the way of a corrected import.
        tx.execute(update(items).where(chosen).values(key=None))
    memories.remove_unfounded(tx)
    for here in chat_keys:
        in_use = select(_i.sender, _i.sender_name).where(_i.room == here, _i.text != "")
        unused = tuple_(names.c.person, names.c.name).not_in(in_use.distinct())
        tx.execute(delete(names).where(names.c.room == here, unused))
