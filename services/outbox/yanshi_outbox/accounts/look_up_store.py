"""Which chats' names are to be looked up, and when."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import bindparam, or_, select, update

from yanshi_contracts.ingest.contacts import NamesWanted
from yanshi_outbox.tables import chats
from yanshi_runtime.database.transaction import Tx

FRESH_AFTER_A_CHANGE = timedelta(minutes=10)
_FRESH_FOR = timedelta(days=1)

_c = chats.c
_CHAT = update(chats).where(_c.account == bindparam("a"), _c.chat == bindparam("c"))
_WANTING = select(_c.account).where(_c.look_up_at.is_not(None)).distinct()


class QueuedLookUp(NamedTuple):
    chat: str
    look_up_at: datetime


def enqueue(tx: Tx, events: Sequence[NamesWanted], now: datetime) -> None:
    """Queues each chat whose names are stale for now, and each that has changed for later."""
    tx.insert_new(chats, [{"account": each.account, "chat": each.chat} for each in events])
    stale = or_(_c.looked_up_at.is_(None), ~_c.looked_up_at.between(now - _FRESH_FOR, now))
    if heard := [{"a": e.account, "c": e.chat, "look_up_at": now} for e in events]:
        tx.execute(_CHAT.where(_c.look_up_at.is_(None), stale), heard)
    later = now + FRESH_AFTER_A_CHANGE
    if changed := [{"a": e.account, "c": e.chat, "look_up_at": later} for e in events if e.changed]:
        tx.execute(_CHAT.where(_c.look_up_at.is_(None)), changed)


def accounts_with_a_queue(tx: Tx) -> list[str]:
    return [name for (name,) in tx.rows(_WANTING)]


def first_queued(tx: Tx, account: str) -> QueuedLookUp | None:
    queued = select(_c.chat, _c.look_up_at).where(_c.account == account, _c.look_up_at.is_not(None))
    return tx.row_as(QueuedLookUp, queued.order_by(_c.look_up_at).limit(1))


def mark_looked_up(tx: Tx, account: str, chat: str, now: datetime) -> None:
    tx.execute(_CHAT, {"a": account, "c": chat, "look_up_at": None, "looked_up_at": now})
