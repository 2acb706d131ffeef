"""Which items each index holds, and which it still has to be given."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Select, bindparam, func, or_, select, update

from yanshi_memory.items.chat_store import CHATS_ON, blocked_in
from yanshi_memory.recall.terms import TERMS_VERSION
from yanshi_memory.tables import LEFT_OUT, PURGED, TO_PURGE, WAITING, IndexRow, indexes, items
from yanshi_runtime.database.base import LEASE
from yanshi_runtime.database.transaction import Tx

MAX_COUNTED = 100_000
"""A larger backlog is given as this much, so that polling it stays cheap."""

_i = items.c


class WaitingItem:
    """An item that an index has yet to be given, or to drop."""

    id: int
    type: str
    account: str
    chat: str
    in_group: bool
    sender: str
    sender_name: str
    at_ms: int
    text: str
    live: bool
    index_state: int


class IndexProgress:
    """Reads and records one index's state, and each item's state in that index."""

    def __init__(self, name: str, column: str) -> None:
        self.name = name
        self._column = _i[column]
        self._row = indexes.c.name == name
        self._state = select(indexes).where(self._row)
        generation = select(indexes.c.generation).where(self._row).scalar_subquery()
        self._held = self._column == generation
        self._behind = self._column < func.coalesce(generation, 1)
        self._next = (
            select(
                *(_i.id, _i.type, _i.account, _i.chat, _i.in_group, _i.sender, _i.sender_name),
                *(_i.at_ms, _i.text, _i.live, self._column.label("index_state")),
            )
            .where(self._column >= WAITING, self._column < bindparam("generation"))
            .order_by(self._column, _i.id)
            .limit(bindparam("limit"))
        )
        self._chosen = update(items).where(_i.id.in_(bindparam("ids", expanding=True)))
        self._mark = self._chosen.values({self._column: bindparam("index_state")})
        # One that was blanked in the meantime must come round again, to be removed.
        self._mark_held = self._mark.where(_i.text != "")
        self._mark_left_out = self._mark.where(self._column != TO_PURGE)
        self._to_purge = select(_i.id).where(self._column == TO_PURGE).order_by(_i.id).limit(30_000)
        waiting = select(_i.id).where(self._behind).limit(MAX_COUNTED)
        self._first_waiting = waiting.limit(1)
        self._backlog = select(func.count()).select_from(waiting.subquery())

    def state(self, tx: Tx) -> IndexRow:
        if (state := tx.row_as(IndexRow, self._state)) is None:
            raise LookupError(self.name)
        return state

    def begin(self, tx: Tx) -> None:
        tx.insert_new(indexes, [{"name": self.name, "generation": 1, "model": "", "size": 0}])

    def start_over(self, tx: Tx) -> None:
        tx.execute(update(indexes).where(self._row).values(generation=indexes.c.generation + 1))

    def describe(self, tx: Tx, model: str, size: int) -> None:
        tx.execute(update(indexes).where(self._row).values(model=model, size=size))

    def lease(self, tx: Tx, holder: str, now_ms: ColumnElement[int]) -> bool:
        """Take or renew the right to change the index. False while another replica has it."""
        c = indexes.c
        is_free = or_(c.holder.is_(None), c.holder == holder, c.lease_until_ms < now_ms)
        taken = {"holder": holder, "lease_until_ms": now_ms + int(LEASE.total_seconds() * 1000)}
        return tx.execute(update(indexes).where(self._row, is_free).values(taken)).rowcount == 1

    def release(self, tx: Tx, holder: str) -> None:
        own = (self._row, indexes.c.holder == holder)
        tx.execute(update(indexes).where(*own).values(holder=None))

    def backlog(self, tx: Tx) -> int:
        return int(tx.scalar(self._backlog))

    def is_behind(self, tx: Tx) -> bool:
        return tx.row(self._first_waiting) is not None

    def held(self, tx: Tx) -> int:
        return tx.count(items, self._held)

    def next(self, tx: Tx, limit: int) -> tuple[int, Sequence[WaitingItem]]:
        """Returns the generation, and the items that it lacks. New items go ahead of a rebuild."""
        generation = self.state(tx).generation
        return generation, tx.rows_as(WaitingItem, self._next, generation=generation, limit=limit)

    def to_purge(self, tx: Tx) -> list[int]:
        return [id for (id,) in tx.rows(self._to_purge)]

    def mark(self, tx: Tx, generation: int, held: list[int], left_out: list[int]) -> None:
        if held:
            tx.execute(self._mark_held, {"ids": held, "index_state": generation})
        if left_out:
            tx.execute(self._mark_left_out, {"ids": left_out, "index_state": LEFT_OUT})

    def mark_purged(self, tx: Tx, ids: list[int]) -> None:
        tx.execute(self._mark, {"ids": ids, "index_state": PURGED})


class _WordsIndexProgress(IndexProgress):
    def begin(self, tx: Tx) -> None:
        """An index of other terms is written over item by item, and so stays in use meanwhile."""
        super().begin(tx)
        tx.lock(["terms"])
        state = self.state(tx)
        if state.model != TERMS_VERSION:
            had_no_terms = (_i.indexed_as == LEFT_OUT, _i.text != "")
            tx.execute(update(items).where(*had_no_terms).values(indexed_as=state.generation))
            self.start_over(tx)
            self.describe(tx, TERMS_VERSION, 0)


WORDS = _WordsIndexProgress("words", "indexed_as")
MEANINGS = IndexProgress("meanings", "embedded_as")


def offer_to_embedder(tx: Tx, chat_keys: Sequence[int] | Select[Any] = CHATS_ON) -> None:
    withheld = (_i.room.in_(chat_keys), _i.embedded_as.is_(None), _i.text != "")
    tx.execute(update(items).where(*withheld).values(embedded_as=WAITING))


def withhold_from_embedder(tx: Tx, rows: Sequence[WaitingItem]) -> set[int]:
    """Withholds the items of `off` chats and of blocked senders, and returns their ids."""
    tx.lock(["configure"])
    blocked = {key: blocked_in(tx, *key) for key in {(row.account, row.chat) for row in rows}}
    theirs = [row.id for row in rows if row.sender in blocked[row.account, row.chat]]
    barred = or_(_i.room.not_in(CHATS_ON), _i.id.in_(theirs))
    off = (_i.id.in_([row.id for row in rows]), _i.text != "", barred)
    withheld = tx.rows(update(items).where(*off).values(embedded_as=None).returning(_i.id))
    return {id for (id,) in withheld}
