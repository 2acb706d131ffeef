"""Lines with an urgent word, in SQL, until a model has judged them or has failed to."""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import delete, func, select

from yanshi_judge.chats.store import ChatKey, place
from yanshi_judge.tables import suspected
from yanshi_runtime.database.transaction import Tx

_s = suspected.c


def add(tx: Tx, key: ChatKey, message: str, due_at: datetime) -> None:
    tx.insert_new(suspected, [place(key) | {"message": message, "due_at": due_at}])


def take(tx: Tx, key: ChatKey, messages: Collection[str]) -> list[str]:
    """Removes and returns those of the messages that are suspected."""
    taking = delete(suspected).filter_by(**place(key)).where(_s.message.in_(messages))
    return [message for (message,) in tx.rows(taking.returning(_s.message))]


def take_due(tx: Tx, now: datetime) -> list[tuple[ChatKey, str]]:
    taking = delete(suspected).where(_s.due_at <= now).returning(_s.account, _s.chat, _s.message)
    return [((account, chat), message) for account, chat, message in tx.rows(taking)]


def next_due(tx: Tx) -> datetime | None:
    at: datetime | None = tx.scalar(select(func.min(_s.due_at)))
    return at
