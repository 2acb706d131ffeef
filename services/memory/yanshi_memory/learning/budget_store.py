"""The tokens that learning and embedding have spent today."""

from datetime import date

from sqlalchemy import bindparam, select

from yanshi_memory.tables import embedding_spent, spent
from yanshi_runtime.database.transaction import Tx

_SPENT = select(spent.c.tokens).filter_by(account=bindparam("account"), day=bindparam("day"))
_EMBEDDED = select(embedding_spent.c.tokens).where(embedding_spent.c.day == bindparam("day"))


def spent_on(tx: Tx, account: str, day: date) -> int:
    return int(tx.scalar(_SPENT, account=account, day=day) or 0)


def spend(tx: Tx, account: str, day: date, tokens: int) -> None:
    tx.lock([f"spent {account}"])
    total = spent_on(tx, account, day) + tokens
    tx.upsert(spent, [{"account": account, "day": day, "tokens": total}])


def embedded_on(tx: Tx, day: date) -> int:
    return int(tx.scalar(_EMBEDDED, day=day) or 0)


def spend_on_embedding(tx: Tx, day: date, tokens: int) -> None:
    tx.lock(["embedding spent"])
    tx.upsert(embedding_spent, [{"day": day, "tokens": embedded_on(tx, day) + tokens}])
