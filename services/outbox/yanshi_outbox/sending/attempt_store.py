"""The paced sends of the last day that may have gone out, which the caps count."""

from datetime import datetime

from sqlalchemy import delete, select

from yanshi_outbox.sending.limits import DAY, Attempt
from yanshi_outbox.tables import AttemptRow, SendRow, attempts
from yanshi_runtime.database.transaction import Tx

_a = attempts.c


def since(tx: Tx, account: str, start: datetime) -> list[Attempt]:
    """Returns the account's attempts, oldest first."""
    recent = select(_a.at, _a.chat, _a.urgent).where(_a.account == account, _a.at > start)
    return [Attempt(*row) for row in tx.rows(recent.order_by(_a.at))]


def move_into_the_past(tx: Tx, account: str, now: datetime) -> None:
    """Redates attempts made before the clock stepped back, so that the newest was just now."""
    ahead = tx.rows_as(AttemptRow, select(attempts).where(_a.account == account, _a.at > now))
    if ahead:
        step = max(row.at for row in ahead) - now
        redated = [
            {"send": row.send, "account": account, "chat": row.chat, "at": row.at - step}
            for row in ahead
        ]
        tx.upsert(attempts, redated)


def add(tx: Tx, send: SendRow, now: datetime) -> None:
    tx.execute(delete(attempts).where(_a.account == send.account, _a.at < now - DAY))
    row = {"send": send.id, "account": send.account, "chat": send.chat, "urgent": send.urgent}
    tx.upsert(attempts, [row | {"at": now}])


def remove(tx: Tx, send: SendRow) -> None:
    tx.execute(delete(attempts).where(_a.send == send.id))
