"""What a restore does to the judge's tables."""

import json
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import delete, select, update

from yanshi_contracts.common.erasure import WordsWithdrawn
from yanshi_contracts.judge.owner.inbox import Closing, ItemKind
from yanshi_judge.chats.store import blocking, set_switch
from yanshi_judge.inbox import store as inbox
from yanshi_judge.lessons import store as lesson_store
from yanshi_judge.tables import (
    chats,
    inbox_items,
    inbox_numbers,
    lessons,
    notices,
    owner_sends,
    style_notes,
    suspected,
    unlearnt,
)
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.service.restore import ReadReplaced, Restore

_KEY_ALONE = {"chat": None, "text": None, "people": None}
_NUMBERS_SKIPPED = 1000
"""Where the newer data is lost, nobody knows how many numbers it had used."""


def on_restore(tx: Tx, read_replaced: ReadReplaced, restore: Restore) -> None:
    if restore.paused:
        set_switch(tx, paused=True)
    _restore_inbox(tx, read_replaced(_read_inbox), restore.horizon)
    _unlearn_again(tx, read_replaced(_read_unlearnt) or [])


def _read_unlearnt(tx: Tx) -> list[str]:
    return [id for (id,) in tx.rows(select(unlearnt.c.id))]


def _unlearn_again(tx: Tx, ids: list[str]) -> None:
    """Deletes the lessons and style notes that the owner has deleted since the backup."""
    tx.insert_new(unlearnt, [{"id": id} for id in ids])
    lesson_store.remove_where(tx, lessons.c.id.in_(select(unlearnt.c.id)))
    tx.execute(delete(style_notes).where(style_notes.c.id.in_(select(unlearnt.c.id))))


class _Inbox(NamedTuple):
    """The inbox of the data that a restore replaces."""

    last_number: int
    open_items: list[dict[str, Any]]
    keys: list[dict[str, Any]]


def _read_inbox(tx: Tx) -> _Inbox:
    # A restored draft or tool call can never go ahead.
    lasting = inbox_items.c.kind.not_in((ItemKind.DRAFT.value, ItemKind.CONFIRMATION.value))
    items = tx.connection.execute(select(inbox_items).where(inbox.IS_OPEN, lasting)).mappings()
    open_items = [dict(row) | {"tell_at": None, "alert_at": None} for row in items]
    sends = tx.connection.execute(select(owner_sends)).mappings()
    keys = [dict(row) | _KEY_ALONE for row in sends]
    return _Inbox(tx.scalar(select(inbox_numbers.c.last)) or 0, open_items, keys)


def _restore_inbox(tx: Tx, replaced: _Inbox | None, now: datetime) -> None:
    """Leaves open only what is known to be open still, and keeps every number and key used."""
    inbox.close(tx, Closing.RESTORED, now)
    tx.execute(update(owner_sends).where(owner_sends.c.chat.is_not(None)).values(_KEY_ALONE))
    tx.execute(update(notices).where(notices.c.is_pending.is_not(None)).values(is_pending=None))
    tx.execute(delete(suspected))
    last = tx.scalar(select(inbox_numbers.c.last)) or 0
    if replaced is not None and replaced.last_number >= last:
        last = replaced.last_number
        tx.upsert(inbox_items, replaced.open_items)
    elif last:
        last += _NUMBERS_SKIPPED
    tx.insert_new(owner_sends, replaced.keys if replaced else [])
    if last:
        tx.upsert(inbox_numbers, [{"id": 1, "last": last}])


def blocks_in(tx: Tx) -> set[WordsWithdrawn]:
    """Returns an act for each block that the chats' settings hold, which a restore must keep."""
    given = select(chats.c.account, chats.c.chat, chats.c.own).where(chats.c.own.is_not(None))
    now = datetime.now(UTC)
    return {
        act
        for account, chat, own in tx.connection.execute(given)
        for act in blocking((account, chat), json.loads(own).get("blocked", ()), now)
    }
