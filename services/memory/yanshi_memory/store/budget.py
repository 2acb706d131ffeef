"""The tokens that learning has spent today."""

from datetime import date

from sqlalchemy import select

from yanshi_memory.tables import spent
from yanshi_runtime.database.transaction import Tx


def spent_on(tx: Tx, account: str, day: date) -> int:
    today = select(spent.c.tokens).where(spent.c.account == account, spent.c.day == day)
    return int(tx.scalar(today) or 0)


def spend(tx: Tx, account: str, day: date, tokens: int) -> None:
    tx.lock([f"spent {account}"])
    total = spent_on(tx, account, day) + tokens
    tx.upsert(spent, [{"account": account, "day": day, "tokens": total}])
