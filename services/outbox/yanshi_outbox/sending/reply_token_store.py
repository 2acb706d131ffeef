"""Reply tokens in SQL. A refused one rests for an hour, unless a new message brings another."""

from datetime import timedelta

from sqlalchemy import ColumnElement, and_, select, update

from yanshi_outbox.tables import ReplyTokenRow, reply_tokens
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.transaction import Tx

_REST = timedelta(hours=1)
"""A refusal may be a rate limit, which lifts in about this long, and which each try prolongs."""


class ReplyTokenStore:
    def __init__(self, database: Database, clock: Clock, account: str) -> None:
        self._database = database
        self._clock = clock
        self._account = account

    async def usable(self, person: str) -> str | None:
        row = await self._database.read(lambda tx: self._row(tx, person))
        if row is None:
            return ""
        is_resting = row.refused_at and abs(self._clock.now() - row.refused_at) < _REST
        return None if is_resting else row.token

    async def keep(self, person: str, token: str, given_ms: int) -> None:
        def store(tx: Tx) -> None:
            old = self._row(tx, person)
            # Old messages come again, with their old tokens.
            is_new = old is None or given_ms > old.given_ms
            if is_new or (old and given_ms == old.given_ms and token != old.token):
                new = {"token": token, "given_ms": given_ms, "refused_at": None}
                tx.upsert(reply_tokens, [{"account": self._account, "person": person, **new}])

        await self._database.write_when_up(store)

    async def refused(self, person: str, token: str) -> None:
        """Rest the token, unless a newer one has come meanwhile."""

        def store(tx: Tx) -> None:
            none = {"account": self._account, "person": person, "token": "", "given_ms": 0}
            tx.insert_new(reply_tokens, [none])
            same = update(reply_tokens).where(self._of(person), reply_tokens.c.token == token)
            tx.execute(same.values(refused_at=self._clock.now()))

        await self._database.write_when_up(store)

    def _row(self, tx: Tx, person: str) -> ReplyTokenRow | None:
        return tx.row_as(ReplyTokenRow, select(reply_tokens).where(self._of(person)))

    def _of(self, person: str) -> ColumnElement[bool]:
        return and_(reply_tokens.c.account == self._account, reply_tokens.c.person == person)
