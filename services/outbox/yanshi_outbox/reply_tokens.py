"""iLink's reply tokens. A refused one is not tried again: the next message brings a new one."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import ColumnElement, and_, select, update

from yanshi_outbox.tables import reply_tokens
from yanshi_runtime.database.transaction import Tx

_FROM_BOT = 2


def usable(tx: Tx, account: str, person: str) -> str | None:
    """Empty where there has never been one, and None where it is stale."""
    row = tx.row(select(reply_tokens).where(_of(account, person)))
    return "" if row is None else None if row.stale else str(row.token)


def keep(tx: Tx, account: str, messages: Iterable[Any]) -> None:
    for message in messages:
        match message:
            case {"from_user_id": str(person), "context_token": str(token)} if (
                message.get("message_type") != _FROM_BOT
            ):
                given_ms = message.get("create_time_ms")
                _keep(tx, account, person, token, given_ms % 2**53 if type(given_ms) is int else 0)


def spoil(tx: Tx, account: str, person: str, token: str) -> None:
    """Unless a newer one has come meanwhile."""
    none = {"account": account, "person": person, "token": "", "given_ms": 0, "stale": True}
    tx.insert_new(reply_tokens, [none])
    refused = update(reply_tokens).where(_of(account, person), reply_tokens.c.token == token)
    tx.execute(refused.values(stale=True))


def _keep(tx: Tx, account: str, person: str, token: str, given_ms: int) -> None:
    old = tx.row(select(reply_tokens).where(_of(account, person)))
    # Old messages come again, with their old tokens.
    if old is None or given_ms > old.given_ms or (given_ms == old.given_ms and token != old.token):
        new = {"token": token, "given_ms": given_ms, "stale": False}
        tx.upsert(reply_tokens, [{"account": account, "person": person, **new}])


def _of(account: str, person: str) -> ColumnElement[bool]:
    return and_(reply_tokens.c.account == account, reply_tokens.c.person == person)
