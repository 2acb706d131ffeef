"""When each sender last called for the owner."""

import hashlib

from sqlalchemy import select

from yanshi_judge.tables import callers
from yanshi_runtime.database.transaction import Tx


def calls_of(tx: Tx, account: str, sender: str) -> list[float]:
    told_at = select(callers.c.told_at).filter_by(caller=_digest(account, sender))
    return list(tx.scalar(told_at) or ())


def keep_calls(tx: Tx, account: str, sender: str, told_at: list[float]) -> None:
    tx.upsert(callers, [{"caller": _digest(account, sender), "told_at": told_at}])


def _digest(account: str, sender: str) -> str:
    return hashlib.blake2s(f"{account}/{sender}".encode()).hexdigest()
