"""Carries out acts of privacy and retention in one service, by what its tables declare."""

import asyncio
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

from sqlalchemy import Select, Table, and_, func, select, update

from yanshi_contracts.common.erasure import ANONYMOUS, WordsWithdrawn
from yanshi_runtime.clock import Clock
from yanshi_runtime.database import tables
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.tables import changes, json_contains, set_aside
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure import tombstones
from yanshi_runtime.erasure.declarations import Condition, Declaration, Exempt, ListedByChat, Words
from yanshi_runtime.settings.root import Settings

ROWS_PER_WRITE = 500
_KEYS_PER_READ = 20_000

Withdraw = Callable[[Tx, Sequence[WordsWithdrawn]], None]
"""Begins acts of privacy, and has every service carry them out."""

RUNTIME_TABLES: tuple[Declaration, ...] = (
    Words(set_aside, {"payload": ""}, people=(), expires_by="at"),
    # It keeps no free text, and an erasure takes the person's id out of its paths and lists.
    Words(changes, None, people=(), expires_by="at"),
    Exempt(tables.journal, "An erasure waits until the earlier rows are handled and gone."),
    Exempt(tables.tombstones, "It holds ids alone, which keep the words from coming back."),
    Exempt(tables.marks, "It holds moments."),
)


@dataclass(frozen=True, kw_only=True)
class Privacy:
    """A service's part in acts of privacy and in retention."""

    tables: Sequence[Declaration]
    """Every table of the service, in the order in which they are cleared."""
    begin: Callable[[Tx, WordsWithdrawn], None] | None = None
    """What cannot wait or be declared. It runs once, with the tombstone, and must be quick."""
    finish: Callable[[Tx, WordsWithdrawn], None] | None = None
    """Runs after the declared tables are cleared."""


class Eraser:
    def __init__(self, settings: Settings, clock: Clock, database: Database, own: Privacy) -> None:
        self._settings = settings
        self._clock = clock
        self._database = database
        self._own = own
        self._declared = (*own.tables, *RUNTIME_TABLES)
        self._sweeping = asyncio.Lock()

    def begin(self, acts: Sequence[WordsWithdrawn], tx: Tx) -> None:
        """Leaves the tombstones, after which nothing that they cover is stored."""
        for act in acts:
            if not tombstones.add_tombstone(tx, act):
                continue
            if act.erases_person:
                _clear_runtime_tables(tx, act)
            if self._own.begin is not None:
                self._own.begin(tx, act)

    async def sweep(self, people: Collection[str] | None = None) -> None:
        """Clears the declared tables for the unfinished acts on these people, or for all."""
        async with self._sweeping:
            for act in await self._database.read(tombstones.unfinished):
                if people is not None and act.person not in people:
                    continue
                for each in self._declared:
                    await self._clear(each, act)
                await self._database.write(partial(self._finish, act))

    async def expire(self, cutoff: datetime) -> None:
        for each in self._declared:
            if isinstance(each, Words) and (rows := each.rows_before(cutoff)) is not None:
                key = next(iter(each.table.primary_key))
                # In no order, so that an index of the rows that still have text can serve it.
                some = select(key).where(rows).limit(ROWS_PER_WRITE)
                while keys := await self._keys(some):
                    await self._database.write(partial(_change, each.clear, key.in_(keys) & rows))

    async def _clear(self, declared: Declaration, act: WordsWithdrawn) -> None:
        if isinstance(declared, Words):
            if (rows := declared.rows_for(self._settings, act)) is not None:
                await self._in_chunks(declared.table, rows, declared.clear)
        elif isinstance(declared, ListedByChat) and (rows := declared.rows_for(act)) is not None:
            await self._in_chunks(declared.table, rows, partial(declared.move, act))

    async def _in_chunks(
        self, table: Table, rows: Condition, change: Callable[[Tx, Condition], None]
    ) -> None:
        """Changes the matching rows a few at a time, so that the writer is never held for long."""
        key = next(iter(table.primary_key))
        is_whole_key = len(table.primary_key) == 1
        # Part of a key may stand for many rows, so each of its values gets a write of its own.
        per_write = ROWS_PER_WRITE if is_whole_key else 1
        first = select(key).where(rows).distinct().order_by(key).limit(_KEYS_PER_READ)
        query = first
        while True:
            keys = await self._keys(query)
            for start in range(0, len(keys), per_write):
                chunk = and_(key.in_(keys[start : start + per_write]), rows)
                await self._database.write(partial(_change, change, chunk))
            if len(keys) < _KEYS_PER_READ:
                return
            query = first.where(key > keys[-1])

    async def _keys(self, query: Select[Any]) -> list[Any]:
        return [key for (key,) in await self._database.read(lambda tx: tx.rows(query))]

    def _finish(self, act: WordsWithdrawn, tx: Tx) -> None:
        tombstones.Tombstones.load(tx)
        if self._own.finish is not None:
            self._own.finish(tx, act)
        tombstones.mark_finished(tx, act, self._clock.now())


def _change(change: Callable[[Tx, Condition], None], rows: Condition, tx: Tx) -> None:
    change(tx, rows)


def _clear_runtime_tables(tx: Tx, act: WordsWithdrawn) -> None:
    # An act that is being tried again names the person too, and must stay whole.
    theirs = (json_contains(set_aside.c.payload, act.person), set_aside.c.what != act.subject)
    tx.execute(update(set_aside).where(*theirs).values(payload=""))
    path, segment = changes.c.path + "/", f"/{act.person}/"
    without = func.replace(path, segment, f"/{ANONYMOUS}/")
    in_account = changes.c.path.startswith(f"/accounts/{act.account}/", autoescape=True)
    named = update(changes).where(in_account, without != path)
    tx.execute(named.values(path=func.rtrim(without, "/")))
    listing = select(changes.c.seq, changes.c.fields)
    for seq, fields in tx.rows(
        listing.where(in_account, json_contains(changes.c.fields, act.person))
    ):
        if chats := fields.get("chat_ids"):
            kept = {"chat_ids": [ANONYMOUS if chat == act.person else chat for chat in chats]}
            tx.execute(update(changes).where(changes.c.seq == seq).values(fields=fields | kept))
