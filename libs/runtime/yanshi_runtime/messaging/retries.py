"""Lists what was set aside, and tries it again or discards it."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any, Protocol

from pydantic import ValidationError
from sqlalchemy import ColumnElement, delete, func, select

from yanshi_contracts.common.base import Service
from yanshi_contracts.common.erasure import WordsWithdrawn
from yanshi_contracts.common.registry import events
from yanshi_contracts.common.set_aside import KEY_CHARS, RetryOutcome, SetAside
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.jobs import Jobs
from yanshi_runtime.database.tables import SetAsideRow, set_aside
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import BadInput, NotFound, Outage
from yanshi_runtime.messaging.journal import Journal

_WAIT_S = 10


class WaitForJournal(Protocol):
    async def __call__(self, *, timeout_s: float) -> None: ...


class SetAsideItems:
    def __init__(
        self,
        service: Service,
        database: Database,
        journal: Journal,
        jobs: Mapping[str, Jobs[Any]],
        wait_for_journal: WaitForJournal,
    ) -> None:
        self._service = service
        self._database = database
        self._journal = journal
        self._jobs = jobs
        self._wait_for_journal = wait_for_journal
        self._kinds = {kind.subject: kind for kind in events()}

    async def listed(self, after_id: str, limit: int) -> list[SetAside]:
        """Return the items whose ids follow this one, in the order of their ids."""
        following = select(set_aside).where(_short_key() > _key_of(after_id))
        query = following.order_by(set_aside.c.key).limit(limit)
        return [
            self._item(row)
            for row in await self._database.read(lambda tx: tx.rows_as(SetAsideRow, query))
        ]

    async def retry(self, id: str) -> RetryOutcome:
        row, outcome = await self._database.write(partial(self._retry, id))
        if outcome != "queued" or row.what not in self._kinds:
            return outcome
        with suppress(Outage):
            await self._wait_for_journal(timeout_s=_WAIT_S)
            outcome = "handled"
        is_back = await self._database.read(lambda tx: _find(tx, id))
        return "failed" if is_back else outcome

    async def retry_acts_of_privacy(self) -> None:
        """Queue the erasures that the first release set aside."""
        c = set_aside.c
        owed = select(set_aside).where(c.what == WordsWithdrawn.subject, ~c.retrying)
        await self._database.write(
            lambda tx: [self._queue(tx, row) for row in tx.rows_as(SetAsideRow, owed)]
        )

    async def discard(self, id: str) -> SetAside:
        def discard(tx: Tx) -> SetAside:
            row = _existing(tx, id)
            if row.retrying:
                raise BadInput("runtime.messaging.never_discarded")
            _remove(tx, row)
            return self._item(row)

        return await self._database.write(discard)

    def _item(self, row: SetAsideRow) -> SetAside:
        id = f"{self._service}-{row.key[:KEY_CHARS]}"
        return SetAside(
            id=id,
            service=self._service,
            what=row.what,
            error=row.error,
            at=row.at,
            retrying=row.retrying,
        )

    def _retry(self, id: str, tx: Tx) -> tuple[SetAsideRow, RetryOutcome]:
        row = _existing(tx, id)
        return row, self._queue(tx, row)

    def _queue(self, tx: Tx, row: SetAsideRow) -> RetryOutcome:
        outcome: RetryOutcome = "over"
        if row.payload and row.what in self._kinds:
            try:
                event = self._kinds[row.what].model_validate_json(row.payload)
            except ValidationError:
                return "failed"
            # Its other consumers get it again too, which changes nothing.
            self._journal.emit(tx, [event])
            outcome = "queued"
        elif row.payload and row.what in self._jobs:
            outcome = "queued" if self._jobs[row.what].run_again(tx, row.payload) else "over"
        _remove(tx, row)
        return outcome


def _short_key() -> ColumnElement[str]:
    return func.substr(set_aside.c.key, 1, KEY_CHARS)


def _key_of(id: str) -> str:
    return id.partition("-")[2]


def _find(tx: Tx, id: str) -> SetAsideRow | None:
    return tx.row_as(SetAsideRow, select(set_aside).where(_short_key() == _key_of(id)))


def _existing(tx: Tx, id: str) -> SetAsideRow:
    if (row := _find(tx, id)) is None:
        raise NotFound("runtime.messaging.not_set_aside")
    return row


def _remove(tx: Tx, row: SetAsideRow) -> None:
    tx.execute(delete(set_aside).where(set_aside.c.key == row.key))
