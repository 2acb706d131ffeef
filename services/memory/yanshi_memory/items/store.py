"""Adds items, and blanks them."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Update, bindparam, case, exists, func, insert, select, update

from yanshi_contracts.ingest.messages import ArchivedMessage, Kind
from yanshi_memory.items.chat_store import ensure
from yanshi_memory.items.times import to_ms
from yanshi_memory.recall.audience import MESSAGE, chat_key_of
from yanshi_memory.tables import PURGED, TO_PURGE, WAITING, chats, items, names
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import Tombstones

MAX_NAME_CHARS = 64

_PLACEHOLDER = re.compile(r"\[[^\]]*\]\s*")

_i = items.c
_LAST_ID = select(func.max(_i.id))
_IS_NEW = _i.id > bindparam("last")
_ADD_CHATS = insert(chats).from_select(
    ["id", "account", "chat"],
    select(_i.room, _i.account, _i.chat)
    .where(_IS_NEW, ~exists().where(chats.c.id == _i.room))
    .distinct(),
)
_IS_NAMED = exists().where(
    names.c.room == _i.room, names.c.person == _i.sender, names.c.name == _i.sender_name
)
_ADD_NAMES = insert(names).from_select(
    ["room", "person", "name"],
    select(_i.room, _i.sender, _i.sender_name)
    .where(_IS_NEW, _i.sender_name != "", ~_IS_NAMED)
    .distinct(),
)
JUST_BLANKED = select(_i.id).where(_i.indexed_as <= WAITING, _i.text == "")


def _blanking(state: int) -> Update:
    def next_state(now: ColumnElement[int]) -> ColumnElement[int]:
        # A purge can take minutes, so an erasure that is asked for again must not repeat it.
        return case((now == PURGED, now), (now.is_not(None), state))

    return update(items).values(
        key=case((_i.type == MESSAGE, _i.key)),
        text="",
        sender_name="",
        indexed_as=next_state(_i.indexed_as),
        embedded_as=next_state(_i.embedded_as),
    )


_PURGE = _blanking(TO_PURGE)
_BLANK = _blanking(WAITING).where(_i.text != "")
_REVOKE = _BLANK.where(_i.room == bindparam("r"), _i.key == bindparam("k"), _i.type == MESSAGE)
_MAKE_WAY = _REVOKE.where(_i.text != bindparam("t")).values(key=None)
"""Blanks a message's earlier text, and frees its key for the edited one."""


def add_messages(tx: Tx, messages: Sequence[ArchivedMessage], *, embed: bool) -> bool:
    """Stores the messages that have words. Returns whether any revoked or replaced another."""
    gone = Tombstones.load(tx).or_forgotten
    # Of a message and its edits in one batch, the last is the one to keep.
    latest = {(m.account, m.chat, m.id): m for m in messages}.values()
    rows = [_row(m, embed) for m in latest if _has_words(m) and not gone.covers_message(m)]
    # A revoked message's key is taken even if it has not come yet, so that it never does.
    revoked = [
        _row(message, embed) | {"key": message.revokes, "text": "", "sender_name": ""}
        for message in messages
        if message.revokes
    ]
    # With replicas, a chat's ids must be committed in order, or a cursor could pass one by.
    tx.lock({str(row["room"]) for row in (*rows, *revoked)})
    edited = [message for message in messages if message.edited]
    for message in edited:
        tx.execute(
            _MAKE_WAY,
            {"r": chat_key_of(message.account, message.chat), "k": message.id, "t": message.text},
        )
    last = {"last": tx.scalar(_LAST_ID) or 0}
    tx.insert_new(items, [*rows, *revoked])
    tx.execute(_ADD_CHATS, last)
    tx.execute(_ADD_NAMES, last)
    for row in revoked:
        tx.execute(_REVOKE, {"r": row["room"], "k": row["key"]})
    return bool(revoked or edited)


def add_texts(
    tx: Tx, account: str, chat: str, texts: Mapping[str, str], **columns: Any
) -> list[int]:
    """Add memories or a note's passages, by their keys."""
    common = {
        "room": ensure(tx, account, chat),
        "account": account,
        "chat": chat,
        **dict.fromkeys(("in_group", "from_me", "live"), False),
        **dict.fromkeys(("sender", "sender_name", "origin"), ""),
        **dict.fromkeys(("indexed_as", "embedded_as"), WAITING),
        **columns,
    }
    rows = [common | {"key": key, "text": text} for key, text in texts.items()]
    return [id for (id,) in tx.insert_new(items, rows, "id")]


def blank(tx: Tx, *conditions: Any, purge: bool = False) -> None:
    """Take items out of recall for good. A purge also has the index's files rewritten."""
    tx.execute((_PURGE if purge else _BLANK).where(*conditions))


def withdraw(tx: Tx, account: str, chat: str, id: str, at: datetime, *, purge: bool) -> None:
    """Takes one message out of recall. Its key is taken even if it has yet to come."""
    times = dict.fromkeys(("at_ms", "heard_ms"), to_ms(at))
    add_texts(tx, account, chat, {id: ""}, type=MESSAGE, **times)
    blank(tx, _i.room == chat_key_of(account, chat), _i.key == id, _i.type == MESSAGE, purge=purge)


def _has_words(message: ArchivedMessage) -> bool:
    """A bare `[图片]` has none. It comes again with its text, if a model describes it."""
    is_placeholder = message.kind != Kind.TEXT and _PLACEHOLDER.fullmatch(message.text)
    return bool(message.text) and not (message.revokes or is_placeholder)


def _row(message: ArchivedMessage, embed: bool) -> dict[str, Any]:
    return {
        "room": chat_key_of(message.account, message.chat),
        "key": message.id,
        "type": MESSAGE,
        "account": message.account,
        "chat": message.chat,
        "in_group": message.in_group,
        "sender": message.sender,
        "sender_name": message.sender_name[:MAX_NAME_CHARS],
        "from_me": message.from_me,
        "origin": message.origin.value,
        "text": message.text,
        "at_ms": to_ms(message.at),
        "heard_ms": to_ms(message.archived_at),
        "live": not (message.imported or message.automated or message.owner_chat),
        "sources": message.sources or None,
        "indexed_as": WAITING,
        "embedded_as": WAITING if embed else None,
    }
