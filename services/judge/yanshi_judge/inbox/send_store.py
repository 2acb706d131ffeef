"""What the owner had sent, in SQL: each key, and the words until it is known how they fared."""

import hashlib
from collections.abc import Sequence
from datetime import datetime
from typing import Protocol

from sqlalchemy import select, update

from yanshi_judge.tables import OwnerSendRow, owner_sends, runs
from yanshi_runtime.database.transaction import Tx

_s = owner_sends.c
_PENDING = _s.chat.is_not(None)
_ANY_PENDING = select(_s.id).where(_PENDING).limit(1)


class EndedSend(Protocol):
    id: str
    account: str
    chat: str
    run: str
    text: str | None
    people: list[str]
    at: datetime
    outcome: str


def digest(*parts: str) -> str:
    return hashlib.blake2s("\n".join(parts).encode(), digest_size=16).hexdigest()


def find(tx: Tx, id: str) -> OwnerSendRow | None:
    return tx.row_as(OwnerSendRow, select(owner_sends).where(_s.id == id))


def add(tx: Tx, row: OwnerSendRow) -> None:
    tx.insert_new(owner_sends, [row.model_dump()])


def any_pending(tx: Tx) -> bool:
    return tx.row(_ANY_PENDING) is not None


def ended(tx: Tx) -> Sequence[EndedSend]:
    """Returns the sends whose run has ended, and that are not yet followed up."""
    query = select(owner_sends, runs.c.outcome).join(runs, runs.c.id == _s.run)
    return tx.rows_as(EndedSend, query.where(_PENDING, runs.c.outcome.is_not(None)))


def finish(tx: Tx, id: str) -> bool:
    """Keeps only the send's key. Returns False if another replica came first."""
    finishing = update(owner_sends).where(_s.id == id, _PENDING)
    return tx.execute(finishing.values(chat=None, text=None, people=None)).rowcount == 1
