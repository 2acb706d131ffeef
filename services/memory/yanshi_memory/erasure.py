"""Memory's part in erasure and the audit. Retention leaves all that it holds."""

import asyncio
import time
from functools import partial

from yanshi_contracts.common.audit import BacklogReport
from yanshi_contracts.common.erasure import WordsWithdrawn
from yanshi_memory.index.indexes import Indexes
from yanshi_memory.index.store import MEANINGS, WORDS
from yanshi_memory.items import erasure_store
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.eraser import Privacy, Withdraw
from yanshi_runtime.errors import Outage

TABLES = erasure_store.TABLES
_PURGE_WITHIN_S = 10
_LOOK_AGAIN_S = 0.05


def privacy(indexes: Indexes, withdraw: Withdraw) -> Privacy:
    def finish(tx: Tx, act: WordsWithdrawn) -> None:
        erasure_store.finish(tx, act)
        indexes.changed(tx)

    return Privacy(tables=TABLES, begin=partial(erasure_store.begin, withdraw), finish=finish)


async def purged(database: Database, indexes: Indexes) -> None:
    """Returns once no index holds anything erased. It raises `Outage` if that takes long."""
    in_use = (WORDS, MEANINGS) if indexes.meanings else (WORDS,)
    deadline = time.monotonic() + _PURGE_WITHIN_S
    while await database.read(lambda tx: any(index.to_purge(tx) for index in in_use)):
        if time.monotonic() > deadline:
            raise Outage("An index has yet to drop what was erased.")
        await asyncio.sleep(_LOOK_AGAIN_S)


def standing(indexes: Indexes, tx: Tx) -> BacklogReport:
    return BacklogReport(backlog=indexes.backlog(tx))
