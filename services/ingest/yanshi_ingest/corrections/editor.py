"""Undoes imports and gives their lines to other people, a few at a time, and tells memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

from yanshi_contracts.ingest.history import ImportUndone, Speaker
from yanshi_ingest.corrections import change_store
from yanshi_ingest.corrections.change_store import LINES_AT_ONCE, Changed, Condition
from yanshi_ingest.imports import announcement_store, link_store, record_store
from yanshi_ingest.imports.announcer import Announcer
from yanshi_ingest.tables import ImportRow
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.messaging.journal import Journal

_IDS_IN_AN_EVENT = 500
_A_MOMENT = timedelta(milliseconds=1)


@dataclass(frozen=True)
class Editor:
    database: Database
    clock: Clock
    journal: Journal
    announcer: Announcer

    async def undo(self, record: ImportRow) -> int:
        """Removes an import, and returns how many of its lines no other import holds."""
        removed = 0
        some_held = partial(record_store.some_held, id=record.seq, limit=LINES_AT_ONCE)
        while seqs := await self.database.read(some_held):
            removed += await self.release(record, seqs)
        await self.tidy(record)
        await self.announcer.catch_up()
        return removed

    async def undo_all(self, account: str, chat: str) -> int:
        """Removes a chat's imports, and the history that was added to it in other ways."""
        records = await self.database.read(lambda tx: record_store.in_chat(tx, account, chat))
        removed = sum([await self.undo(record) for record in records])
        while count := await self.announcer.change_lines(
            partial(self._delete, account, chat, None)
        ):
            removed += count
        await self.database.write(lambda tx: change_store.drop_chat_name(tx, account, chat))
        return removed

    async def release(self, record: ImportRow, seqs: Sequence[int]) -> int:
        """Takes messages out of an import, and returns how many of them left the archive."""

        def work(tx: Tx) -> int:
            record_store.lock(tx, record.account, record.chat)
            record_store.let_go(tx, record.seq, seqs)
            return self._delete(record.account, record.chat, seqs, tx)

        return await self.announcer.change_lines(work) if seqs else 0

    async def tidy(self, record: ImportRow) -> None:
        """Removes an import that holds nothing, with the links and the chat's name that it left."""

        def work(tx: Tx) -> None:
            tx.expect_slow()
            record_store.lock(tx, record.account, record.chat)
            if not record_store.some_held(tx, record.seq, 1):
                record_store.remove(tx, record.seq)
                link_store.remove_unused(tx, record.account, record.chat)
                change_store.drop_chat_name(tx, record.account, record.chat)

        await self.database.write(work)

    async def give_lines(
        self, account: str, chat: str, old: tuple[str, str], new: Speaker, only: Condition
    ) -> int:
        """Gives the imported lines under a sender and a name to another speaker. Counts them."""

        def give_some(after_seq: int, tx: Tx) -> Sequence[Changed]:
            record_store.lock(tx, account, chat)
            rows = change_store.give_lines(tx, account, chat, old, new, only, after_seq)
            if rows:
                self._take_from_memory(tx, account, chat, [row.id for row in rows])
                seqs, later = [row.seq for row in rows], self.clock.now() + _A_MOMENT
                announcement_store.add(tx, account, chat, min(seqs) - 1, max(seqs), later)
            return rows

        count = after_seq = 0
        while rows := await self.announcer.change_lines(partial(give_some, after_seq)):
            count, after_seq = count + len(rows), max(row.seq for row in rows)
        return count

    def _delete(self, account: str, chat: str, seqs: Sequence[int] | None, tx: Tx) -> int:
        ids = change_store.delete_unheld(tx, account, chat, seqs)
        self._take_from_memory(tx, account, chat, ids)
        return len(ids)

    def _take_from_memory(self, tx: Tx, account: str, chat: str, ids: Sequence[str]) -> None:
        now, starts = self.clock.now(), range(0, len(ids), _IDS_IN_AN_EVENT)
        parts = [tuple(ids[start : start + _IDS_IN_AN_EVENT]) for start in starts]
        self.journal.emit(
            tx, [ImportUndone(account=account, chat=chat, ids=part, at=now) for part in parts]
        )
