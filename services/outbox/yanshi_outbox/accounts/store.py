"""Logins and sockets in SQL."""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import ColumnElement, select, update

from yanshi_channels.driving.login import LoginRecord
from yanshi_contracts.outbox.endpoints import FrameHeard
from yanshi_outbox.tables import LoginRow, logins, sockets
from yanshi_runtime.database.tables import journal
from yanshi_runtime.database.transaction import Tx

JOURNALLED_FRAMES: ColumnElement[bool] = journal.c.subject == FrameHeard.subject


def lock_login(tx: Tx, account: str) -> LoginRecord:
    """Returns an account's record, which no other replica changes before this transaction ends."""
    tx.lock([account])
    stored = tx.scalar(select(logins.c.state).where(logins.c.account == account))
    return LoginRecord.model_validate(stored or {})


def all_logins(tx: Tx) -> dict[str, LoginRecord]:
    rows = tx.rows_as(LoginRow, select(logins))
    return {row.account: LoginRecord.model_validate(row.state) for row in rows}


def save_login(tx: Tx, account: str, record: LoginRecord) -> None:
    tx.upsert(logins, [{"account": account, "state": record.model_dump(mode="json")}])


def make_sockets_due(tx: Tx, accounts: Collection[str], now: datetime) -> None:
    tx.insert_new(sockets, [{"id": name, "cursor": ""} for name in accounts])
    tx.execute(update(sockets).where(sockets.c.id.in_(list(accounts))).values(due_at=now))


def socket_fence(tx: Tx, account: str) -> int | None:
    fence: int | None = tx.scalar(select(sockets.c.fence).where(sockets.c.id == account))
    return fence


def reopen_socket(tx: Tx, account: str) -> None:
    """Takes the socket from its holder, so that it is opened again with the new login."""
    anew = {"cursor": "", "fence": sockets.c.fence + 1, "lease_until_ms": 0}
    tx.execute(update(sockets).where(sockets.c.id == account).values(anew))
