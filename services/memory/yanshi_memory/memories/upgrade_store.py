"""Sorts out the memories of 0.1.0, which told neither the owner nor a correction from the rest.

It runs at each start, since a restore can bring such memories back.
"""

from sqlalchemy import select

from yanshi_contracts.common.words import phrase
from yanshi_contracts.ingest.messages import Origin
from yanshi_contracts.memory.memories import Kind, State, Subject
from yanshi_memory.memories import store
from yanshi_memory.tables import MemoryRow, evidence, items, memories
from yanshi_runtime.database.transaction import Tx

_CORRECTED_IN_0_1 = "The owner corrected it."

_m = memories.c


def sort_out(tx: Tx) -> None:
    """Marks the owner's corrections, and gives the owner only what the owner alone said."""
    tx.expect_slow()
    tx.lock(["sort out memories"])
    unmarked = select(memories).where(_m.reason == _CORRECTED_IN_0_1, _m.corrected_at.is_(None))
    for row in tx.rows_as(MemoryRow, unmarked):
        store.change(tx, row.id, **store.as_correction(row.at))
    about_self = select(memories).where(
        _m.subject == Subject.SELF, _m.kind != Kind.PROMISE, _m.state == State.ACTIVE
    )
    for row in tx.rows_as(MemoryRow, about_self):
        if row.corrected_at or _own_origins(tx, row.id) == {Origin.OWNER}:
            store.change(tx, row.id, subject=Subject.OWNER)
        else:
            reason = store.reason_columns(phrase("memory.memories.not_the_owners"))
            store.change(tx, row.id, state=State.REJECTED, **reason)


def _own_origins(tx: Tx, memory: str) -> set[str]:
    """Returns the origins of the account's lines among a memory's evidence."""
    lines = select(items.c.origin).join_from(evidence, items, evidence.c.item == items.c.id)
    own = lines.where(evidence.c.memory == memory, items.c.from_me)
    return {origin for (origin,) in tx.rows(own)}
