"""Finds words in the archive by reading it, newest first, a bounded stretch for each call.

An index would slow every message on its way in, and be one more place to erase from.
"""

import time
from collections.abc import Sequence

from sqlalchemy import func, select

from yanshi_contracts.ingest.browsing import Found
from yanshi_ingest.browsing.store import SHOWN, containing, in_scope, is_small, listed
from yanshi_ingest.tables import messages
from yanshi_runtime.database.transaction import Tx

ROWS_AT_ONCE = 25_000
BUDGET_S = 0.08

_m = messages.c


def search(
    tx: Tx, account: str, chat: str | None, words: Sequence[str], *, below: int | None, limit: int
) -> Found:
    """Returns the messages that hold every word."""
    tx.expect_slow()
    deadline = time.monotonic() + BUDGET_S
    where = in_scope(tx, account, chat)
    scope = where if chat or is_small(tx, account) else []
    first = tx.scalar(select(func.min(_m.seq)).where(*scope)) or 1
    end = (tx.scalar(select(func.max(_m.seq)).where(*scope)) or 0) + 1
    matching = select(_m.seq).where(*(containing(tx, _m.text, word) for word in words), *where)
    reached = min(below or end, end)
    hits: list[int] = []
    while reached > first:
        stretch = matching.where(_m.seq < reached, _m.seq >= reached - ROWS_AT_ONCE)
        hits += (
            seq for (seq,) in tx.rows(stretch.order_by(_m.seq.desc()).limit(limit - len(hits)))
        )
        reached = hits[-1] if len(hits) == limit else reached - ROWS_AT_ONCE
        if len(hits) == limit or time.monotonic() > deadline:
            break
    items = listed(tx, SHOWN.where(_m.seq.in_(hits)).order_by(_m.seq.desc()))
    if reached <= first:
        return Found(items=items, searched=1)
    return Found(items=items, next=str(reached), searched=(end - reached) / (end - first))
