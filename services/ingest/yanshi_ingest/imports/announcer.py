"""Tells memory of imported lines, a few at a time and only as fast as it takes them.

A million events at once would fill the journal, and hold up the import that made them.
"""

import asyncio
import time
from datetime import timedelta

from sqlalchemy import delete, select, update

from yanshi_contracts.ingest.history import NOTICES
from yanshi_contracts.ingest.messages import MAX_EVENT_TEXT_CHARS, HistoryArchived
from yanshi_ingest.archive.group_store import Groups
from yanshi_ingest.tables import messages, unannounced
from yanshi_runtime.channels import app_of
from yanshi_runtime.clock import Alarm
from yanshi_runtime.database.tables import journal
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import Tombstones
from yanshi_runtime.service.context import ServiceContext
from yanshi_runtime.service.idle import wait_for_idle_loop
from yanshi_runtime.text.incoming import cut

_LINES_AT_ONCE = 500
_MAX_UNHANDLED_ROWS = 6
_GIVE_WAY_S = 2
_POLL_S = 0.05
_SWEEP = timedelta(minutes=1)

_m, _u = messages.c, unannounced.c


class Announcer:
    def __init__(self, context: ServiceContext) -> None:
        self._context = context
        self._alarm = Alarm(context.clock)
        self._quiet_at = 0.0

    def wake(self) -> None:
        self._alarm.set_in(timedelta())

    def hold_back(self) -> None:
        """Someone is waiting for an import or a report, and nobody for the index."""
        self._quiet_at = time.monotonic() + _GIVE_WAY_S

    async def run(self) -> None:
        database = self._context.database
        while True:
            while await database.read(lambda tx: tx.row(select(_u.seq).limit(1))):
                if time.monotonic() < self._quiet_at or await database.read(_is_ahead):
                    await asyncio.sleep(_POLL_S)
                else:
                    await wait_for_idle_loop()
                    await database.write(self._announce_some)
            await self._alarm.wait(at_most=_SWEEP)

    def _announce_some(self, tx: Tx) -> None:
        Tombstones.load(tx)
        tx.lock(["announce"])
        if (span := tx.row(select(unannounced).order_by(_u.seq).limit(1))) is None:
            return
        rows = tx.rows(
            select(messages)
            .where(_m.account == span.account, _m.chat == span.chat, _m.imported)
            .where(_m.seq > span.after_seq, _m.seq <= span.last_seq)
            .order_by(_m.seq)
            .limit(_LINES_AT_ONCE)
        )
        if len(rows) < _LINES_AT_ONCE:
            tx.execute(delete(unannounced).where(_u.seq == span.seq))
        else:
            tx.execute(update(unannounced).where(_u.seq == span.seq).values(after_seq=rows[-1].seq))
        in_group = Groups(self._context.settings).has(tx, span.account, span.chat)
        is_automated = app_of(self._context.settings, span.account).is_automated
        place = {"in_group": in_group, "archived_at": span.at, "sources": ()}
        names, events = [column.name for column in messages.columns], []
        for row in rows:
            fields = dict(zip(names, row, strict=True), **place)
            if fields["erased_at"] is None and fields["kind"] not in NOTICES:
                fields["text"] = cut(fields["text"], MAX_EVENT_TEXT_CHARS)
                fields["automated"] = is_automated(fields["sender"]) or is_automated(span.chat)
                events.append(HistoryArchived.model_validate(fields))
        self._context.journal.emit(tx, events)


def _is_ahead(tx: Tx) -> bool:
    return tx.count(journal, journal.c.subject == HistoryArchived.subject) >= _MAX_UNHANDLED_ROWS
