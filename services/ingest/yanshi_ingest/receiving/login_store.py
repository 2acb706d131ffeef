"""Stores who is behind each account, and when it was last heard from."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from sqlalchemy import select

from yanshi_contracts.outbox.endpoints import AccountIdentified
from yanshi_ingest.tables import LoginRow, logins
from yanshi_runtime.database.transaction import Tx

_ALL = select(logins)


def all_logins(tx: Tx) -> Sequence[LoginRow]:
    return tx.rows_as(LoginRow, _ALL)


def self_ids(tx: Tx) -> dict[str, str]:
    """Returns the own id of each account that has one."""
    return {row.account: row.self_id for row in all_logins(tx) if row.self_id}


def note_heard(tx: Tx, ids: Mapping[str, str | None], now: datetime) -> None:
    rows = [{"account": account, "self_id": id, "heard_at": now} for account, id in ids.items()]
    tx.upsert(logins, rows)


def note_identified(tx: Tx, event: AccountIdentified) -> None:
    """Stores what the event knows of the login, and keeps the rest."""
    known = event.model_dump(exclude_none=True)
    if known.keys() != {"account"}:
        tx.upsert(logins, [known])
