"""Adds items, and blanks them."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import and_, case, true, update

from yanshi_contracts.messages import ArchivedMessage
from yanshi_memory.audience import MESSAGE, room
from yanshi_memory.tables import TO_PURGE, WAITING, chats, items, names
from yanshi_memory.times import to_ms
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure import Tombstones

MAX_NAME_CHARS = 64


def add_messages(tx: Tx, messages: Sequence[ArchivedMessage], *, embed: bool) -> None:
    erased = Tombstones.load(tx)
    rows, revoked, named = [], [], set()
    for message in messages:
        if message.revokes:
            # Its key is taken even if it has not come yet, so that it never does.
            revoked.append(_row(message, embed) | {"key": message.revokes, "text": ""})
        elif message.text and not erased.covers_message(message):
            rows.append(_row(message, embed))
            named.add((rows[-1]["room"], message.sender, message.sender_name[:MAX_NAME_CHARS]))
    rooms = {row["room"]: (row["account"], row["chat"]) for row in rows}
    # With replicas, a chat's ids must be committed in order, or a cursor could pass one by.
    tx.lock(map(str, rooms))
    tx.insert_new(chats, [{"id": id, "account": a, "chat": c} for id, (a, c) in rooms.items()])
    tx.insert_new(names, [{"room": r, "person": p, "name": name} for r, p, name in named if name])
    tx.insert_new(items, [*rows, *(row | {"sender_name": ""} for row in revoked)])
    for row in revoked:
        blank(tx, items.c.room == row["room"], items.c.key == row["key"])


def blank(tx: Tx, *conditions: Any, purge: bool = False) -> None:
    """Take items out of recall for good. A purge also has the index's files rewritten."""
    standing = TO_PURGE if purge else WAITING
    tx.execute(
        update(items)
        .where(and_(*conditions), true() if purge else items.c.text != "")
        .values(
            text="",
            sender_name="",
            indexed_as=standing,
            embedded_as=case((items.c.embedded_as.is_not(None), standing)),
        )
    )


def _row(message: ArchivedMessage, embed: bool) -> dict[str, Any]:
    return {
        "room": room(message.account, message.chat),
        "key": message.id,
        "type": MESSAGE,
        "account": message.account,
        "chat": message.chat,
        "in_group": message.in_group,
        "sender": message.sender,
        "sender_name": message.sender_name,
        "from_me": message.from_me,
        "origin": message.origin.value,
        "text": message.text,
        "at_ms": to_ms(message.at),
        "heard_ms": to_ms(message.archived_at),
        "imported": message.imported,
        "sources": message.sources or None,
        "indexed_as": WAITING,
        "embedded_as": WAITING if embed else None,
    }
