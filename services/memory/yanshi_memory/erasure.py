"""Memory's part in erasure. Retention leaves all that it holds."""

import asyncio
import time
from functools import partial

from yanshi_contracts.common.erasure import WordsWithdrawn
from yanshi_memory import tables
from yanshi_memory.index.indexes import Indexes
from yanshi_memory.index.store import MEANINGS, WORDS
from yanshi_memory.items import erasure_store
from yanshi_memory.items import store as item_store
from yanshi_memory.memories import store as memory_store
from yanshi_memory.recall.query import aliases
from yanshi_memory.recall.terms import forget_words
from yanshi_memory.tables import chats, items, memories, names
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.declarations import Declaration, Exempt, Words
from yanshi_runtime.erasure.eraser import Privacy, Withdraw
from yanshi_runtime.errors import Outage

TABLES: tuple[Declaration, ...] = (
    Words(
        items,
        {"text": "", "sender_name": ""},
        people=("sender", "chat", "sources"),
        expires_by=None,
        acts=erasure_store.ACTS_ON_A_PERSON,
        heard_at="heard_ms",
        only=[items.c.type != "note"],
        clear_with=partial(item_store.blank, purge=True),
    ),
    Words(
        memories,
        None,
        people=("chat", "people"),
        expires_by=None,
        acts=erasure_store.ACTS_ON_A_PERSON,
        clear_with=memory_store.remove,
    ),
    Exempt(tables.evidence, "Its rows go with their memory."),
    Exempt(tables.relationships, "`finish` removes a person's."),
    Exempt(tables.manners, "Its rows go with their relationship."),
    Exempt(names, "`finish` removes a person's."),
    Exempt(tables.notes, "It holds the owner's own notes."),
    Exempt(chats, "It holds settings and progress."),
    Exempt(tables.history_jobs, "It holds progress."),
    Exempt(tables.spent, "It holds counts of tokens."),
    Exempt(tables.embedding_spent, "It holds counts of tokens."),
    Exempt(tables.indexes, "It holds the state of each index."),
)
_PURGE_WITHIN_S = 10
_LOOK_AGAIN_S = 0.05


def privacy(indexes: Indexes, withdraw: Withdraw) -> Privacy:
    def finish(tx: Tx, act: WordsWithdrawn) -> None:
        erasure_store.finish(tx, act)
        indexes.changed(tx)
        tx.after_commit(forget_words)
        tx.after_commit(aliases.cache_clear)

    return Privacy(tables=TABLES, begin=partial(erasure_store.begin, withdraw), finish=finish)


async def purged(database: Database, indexes: Indexes) -> None:
    """Returns once no index holds anything erased. It raises `Outage` if that takes long."""
    in_use = (WORDS, MEANINGS) if indexes.meanings else (WORDS,)
    deadline = time.monotonic() + _PURGE_WITHIN_S
    while await database.read(lambda tx: any(index.to_purge(tx) for index in in_use)):
        if time.monotonic() > deadline:
            raise Outage("memory.index.not_purged")
        await asyncio.sleep(_LOOK_AGAIN_S)
