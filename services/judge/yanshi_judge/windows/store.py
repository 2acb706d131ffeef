"""The open windows in SQL."""

from collections.abc import Collection, Sequence
from dataclasses import fields

from sqlalchemy import bindparam, delete, insert, select

from yanshi_judge.chats.store import ChatKey
from yanshi_judge.tables import waiting
from yanshi_judge.windows.planning import Waiting
from yanshi_runtime.database.transaction import Tx

_FIELDS = tuple(field.name for field in fields(Waiting) if field.name != "barred")

_ADD = insert(waiting)
_CHATS = select(waiting.c.account, waiting.c.chat).distinct()
_IN_CHATS = (
    select(waiting.c.account, waiting.c.chat, *(waiting.c[name] for name in _FIELDS))
    .where(waiting.c.chat.in_(bindparam("chats")))
    .order_by(waiting.c.seq)
)
_REMOVE = delete(waiting).where(*(waiting.c[k] == bindparam(k) for k in ("account", "chat", "id")))


def chats(tx: Tx) -> set[ChatKey]:
    return {(account, chat) for account, chat in tx.rows(_CHATS)}


def in_chats(tx: Tx, keys: Collection[ChatKey]) -> dict[ChatKey, list[Waiting]]:
    found: dict[ChatKey, list[Waiting]] = {}
    for account, chat, *values in tx.rows(_IN_CHATS, chats=[chat for _, chat in keys]):
        if (account, chat) in keys:
            found.setdefault((account, chat), []).append(
                Waiting(**dict(zip(_FIELDS, values, strict=True)))
            )
    return found


def add(tx: Tx, messages: Sequence[tuple[ChatKey, Waiting]]) -> None:
    rows = [
        {"account": account, "chat": chat} | {name: getattr(message, name) for name in _FIELDS}
        for (account, chat), message in messages
    ]
    if rows:
        tx.execute(_ADD, rows)


def remove(tx: Tx, messages: Sequence[tuple[ChatKey, Waiting]]) -> None:
    if messages:
        tx.execute(_REMOVE, [{"account": a, "chat": c, "id": m.id} for (a, c), m in messages])
