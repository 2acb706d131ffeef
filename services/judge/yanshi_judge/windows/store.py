"""The open windows in SQL."""

from collections.abc import Collection, Sequence
from dataclasses import fields
from datetime import datetime

from sqlalchemy import bindparam, delete, func, insert, select, union

from yanshi_judge.chats.store import ChatKey
from yanshi_judge.tables import runs, waiting
from yanshi_judge.windows.planning import Waiting
from yanshi_judge.windows.queued import QueuedTurn
from yanshi_runtime.database.transaction import Tx

_FIELDS = tuple(field.name for field in fields(Waiting) if field.name not in ("barred", "queued"))

_ADD = insert(waiting)
_CHATS = select(waiting.c.account, waiting.c.chat).distinct()
_IN_CHATS = (
    select(waiting.c.account, waiting.c.chat, waiting.c.cue, *(waiting.c[name] for name in _FIELDS))
    .where(waiting.c.chat.in_(bindparam("chats")))
    .order_by(waiting.c.seq)
)
_REMOVE = delete(waiting).where(*(waiting.c[k] == bindparam(k) for k in ("account", "chat", "id")))
_OPEN_SINCE = select(waiting.c.account, func.min(waiting.c.waiting_since).label("since")).group_by(
    waiting.c.account
)
_MORE_SAID = (
    select(waiting.c.seq)
    .where(waiting.c.chat == bindparam("chat"), waiting.c.account == bindparam("account"))
    .where(waiting.c.addressed, waiting.c.command.is_(None))
    .limit(1)
)
_WITH_QUEUED_TURN = union(
    select(runs.c.chat).where(
        runs.c.outcome.is_(None), runs.c.cued, runs.c.account == bindparam("account")
    ),
    select(waiting.c.chat).where(
        waiting.c.cue.is_not(None), waiting.c.account == bindparam("account")
    ),
)


def chats(tx: Tx) -> set[ChatKey]:
    return {(account, chat) for account, chat in tx.rows(_CHATS)}


def in_chats(tx: Tx, keys: Collection[ChatKey]) -> dict[ChatKey, list[Waiting]]:
    found: dict[ChatKey, list[Waiting]] = {}
    for account, chat, stored, *values in tx.rows(_IN_CHATS, chats=[chat for _, chat in keys]):
        if (account, chat) in keys:
            queued = QueuedTurn.model_validate(stored) if stored else None
            found.setdefault((account, chat), []).append(
                Waiting(**dict(zip(_FIELDS, values, strict=True)), queued=queued)
            )
    return found


def add(tx: Tx, messages: Sequence[tuple[ChatKey, Waiting]]) -> None:
    rows = [
        {"account": account, "chat": chat, "cue": message.queued}
        | {name: getattr(message, name) for name in _FIELDS}
        for (account, chat), message in messages
    ]
    if rows:
        tx.execute(_ADD, rows)


def remove(tx: Tx, messages: Sequence[tuple[ChatKey, Waiting]]) -> None:
    if messages:
        tx.execute(_REMOVE, [{"account": a, "chat": c, "id": m.id} for (a, c), m in messages])


def open_since(tx: Tx) -> dict[str, datetime]:
    """Returns when each account's oldest open window began."""
    return {row.account: row.since for row in tx.rows(_OPEN_SINCE)}


def is_more_said(tx: Tx, key: ChatKey) -> bool:
    """Whether a line for the twin waits in the chat's next window."""
    return tx.row(_MORE_SAID, account=key[0], chat=key[1]) is not None


def chats_with_queued_turn(tx: Tx, account: str) -> list[str]:
    """Returns the chats in which a queued turn waits or is under way."""
    return [chat for (chat,) in tx.rows(_WITH_QUEUED_TURN, account=account)]
