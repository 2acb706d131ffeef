"""Tells memory of imported lines, a few at a time and only as fast as it takes them.

A million events at once would fill the journal, and hold up the import that made them.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from datetime import timedelta
from typing import TypeVar

from yanshi_contracts.common.base import Event
from yanshi_contracts.ingest.history import NOTICES, ImportUndone, NameLinked
from yanshi_contracts.ingest.messages import MAX_EVENT_TEXT_CHARS, HistoryArchived, Origin
from yanshi_ingest.archive.group_store import Groups
from yanshi_ingest.contacts import store as contacts
from yanshi_ingest.imports import announcement_store
from yanshi_runtime.channels import app_of
from yanshi_runtime.clock import Alarm, Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import Tombstones, hold_off_erasure
from yanshi_runtime.messaging.journal import Journal
from yanshi_runtime.service.idle import wait_for_idle_loop
from yanshi_runtime.settings.root import Settings
from yanshi_runtime.text.incoming import cut

T = TypeVar("T")

_LINES_AT_ONCE = 500
_MAX_UNHANDLED_ROWS = 6
_HOLD_BACK_S = 2
_POLL_S = 0.05
_SWEEP = timedelta(minutes=1)
_LOCK = "announce"
_ABOUT_IMPORTS = (HistoryArchived, NameLinked, ImportUndone)


class Announcer:
    def __init__(
        self,
        settings: Settings,
        database: Database,
        clock: Clock,
        journal: Journal,
        wait_until_handled: Callable[[Sequence[type[Event]]], Awaitable[None]],
    ) -> None:
        self._settings = settings
        self._database = database
        self._journal = journal
        self._wait_until_handled = wait_until_handled
        self._alarm = Alarm(clock)
        self._quiet_at = 0.0

    def wake(self) -> None:
        self._alarm.set_in(timedelta())

    def hold_back(self) -> None:
        """Pauses briefly: someone waits for an import or a report, and nobody for the index."""
        self._quiet_at = time.monotonic() + _HOLD_BACK_S

    async def catch_up(self) -> None:
        """Waits until memory has handled all that it was told of imported lines."""
        await self._wait_until_handled(_ABOUT_IMPORTS)

    async def change_lines(self, work: Callable[[Tx], T]) -> T:
        """Writes a change to imported lines, once no earlier word of them is on its way to memory.

        Events arrive in any order, so a line could otherwise arrive after its removal.
        """

        def unless_behind(tx: Tx) -> list[T]:
            tx.expect_slow()
            hold_off_erasure(tx)
            tx.lock([_LOCK])
            return [] if announcement_store.count_unhandled(tx, *_ABOUT_IMPORTS) else [work(tx)]

        await wait_for_idle_loop()
        while not (done := await self._database.write(unless_behind)):
            self.hold_back()
            await self.catch_up()
        self.wake()
        return done[0]

    async def run(self) -> None:
        while True:
            while await self._database.read(announcement_store.oldest):
                if time.monotonic() < self._quiet_at or await self._database.read(_must_wait):
                    self._journal.hurry()
                    await asyncio.sleep(_POLL_S)
                else:
                    await wait_for_idle_loop()
                    await self._database.write(self._announce_some)
            await self._alarm.wait(at_most=_SWEEP)

    def _announce_some(self, tx: Tx) -> None:
        forgotten = Tombstones.load(tx).or_forgotten
        tx.lock([_LOCK])
        if _must_wait(tx) or (span := announcement_store.oldest(tx)) is None:
            return
        in_group = Groups(self._settings).has(tx, span.account, span.chat)
        is_automated = app_of(self._settings, span.account).is_automated
        events = [
            HistoryArchived(
                account=row.account,
                chat=row.chat,
                id=row.id,
                sender=row.sender,
                sender_name=row.sender_name,
                kind=row.kind,
                text=cut(row.text, MAX_EVENT_TEXT_CHARS),
                at=row.at,
                from_me=row.from_me,
                quotes=row.quotes,
                sticker=row.sticker,
                origin=Origin(row.origin),
                imported=True,
                in_group=in_group,
                automated=is_automated(row.sender) or is_automated(row.chat),
                archived_at=span.at,
            )
            for row in announcement_store.take(tx, span, _LINES_AT_ONCE)
            if row.erased_at is None
            and row.kind not in NOTICES
            # A line that was moved or corrected would seem to be newer than the 忘记我.
            and not forgotten.covers(row.account, (row.sender, row.chat), row.at, chat=row.chat)
        ]
        self._journal.emit(tx, contacts.without_remarks(tx, events))


def _must_wait(tx: Tx) -> bool:
    """Whether memory is behind, or has yet to take out lines that are to be announced again."""
    is_behind = announcement_store.count_unhandled(tx, HistoryArchived) >= _MAX_UNHANDLED_ROWS
    return is_behind or announcement_store.count_unhandled(tx, ImportUndone) > 0
