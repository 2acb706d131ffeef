"""The notices that told of inbox items, in SQL."""

import hashlib
from collections.abc import Sequence
from datetime import datetime
from typing import Protocol

from sqlalchemy import exists, func, select, update

from yanshi_contracts.ingest.messages import Quote
from yanshi_judge.chats.store import ChatKey, place
from yanshi_judge.tables import notices, runs, waiting
from yanshi_runtime.database.transaction import Tx

_OPENING_CHARS = 16

_n = notices.c
_IS_QUEUED = exists().where(
    waiting.c.chat == _n.chat, waiting.c.account == _n.account, waiting.c.id == _n.run
)
# An erasure takes a notice out of its chat's queue, and then it never has a run.
_ENDED = (
    select(_n.run, _n.account, _n.numbers, func.coalesce(runs.c.outcome, "erased").label("outcome"))
    .outerjoin(runs, runs.c.id == _n.run)
    .where(_n.is_pending.is_not(None))
    .where(runs.c.outcome.is_not(None) | (runs.c.id.is_(None) & ~_IS_QUEUED))
)


class EndedNotice(Protocol):
    run: str
    account: str
    numbers: list[int]
    outcome: str


def add(tx: Tx, run: str, home: ChatKey, items: Sequence[int], text: str, now: datetime) -> None:
    row = {"run": run, **place(home), "numbers": list(items), "opening": _opening(text), "at": now}
    tx.insert_new(notices, [row | {"is_pending": True}])


def times_since(tx: Tx, home: ChatKey, since: datetime) -> list[datetime]:
    """Returns when the owner's chat got each notice after that time, oldest first."""
    recent = select(_n.at).filter_by(**place(home)).where(_n.at > since).order_by(_n.at)
    return [at for (at,) in tx.rows(recent)]


def set_message(tx: Tx, run: str, message: str) -> None:
    tx.execute(update(notices).where(_n.run == run).values(message=message))


def quoted_items(tx: Tx, home: ChatKey, quote: Quote) -> list[int]:
    """Returns the items of the notice that is quoted. Not every app says which message that is."""
    items = select(_n.numbers).filter_by(**place(home))
    by_id = tx.scalar(items.where(_n.message == quote.id)) if quote.id else None
    return list(by_id or tx.scalar(items.where(_n.opening == _opening(quote.text)).limit(1)) or ())


def last_items(tx: Tx, home: ChatKey, before: datetime) -> list[int]:
    """Returns the items of the last notice before that time."""
    earlier = select(_n.numbers).filter_by(**place(home)).where(_n.at <= before)
    return list(tx.scalar(earlier.order_by(_n.at.desc()).limit(1)) or ())


def any_pending(tx: Tx) -> bool:
    return tx.row(select(_n.run).where(_n.is_pending.is_not(None)).limit(1)) is not None


def ended(tx: Tx) -> Sequence[EndedNotice]:
    """Returns the notices that have ended, and that are not yet followed up."""
    return tx.rows_as(EndedNotice, _ENDED)


def finish(tx: Tx, run: str) -> None:
    tx.execute(update(notices).where(_n.run == run).values(is_pending=None))


def _opening(text: str) -> str:
    """Returns a digest of how a notice begins, which includes its numbers."""
    start = "".join(text.split())[:_OPENING_CHARS]
    return hashlib.blake2s(start.encode(), digest_size=8).hexdigest()
