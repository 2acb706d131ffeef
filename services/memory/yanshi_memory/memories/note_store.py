"""The owner's notes, and the passages of them that recall finds."""

from datetime import datetime
from typing import Any

from sqlalchemy import Select, delete, insert, select

from yanshi_contracts.common.words import say
from yanshi_contracts.judge.chats import ACCOUNT_DEFAULTS
from yanshi_contracts.memory.memories import Note, NoteBody
from yanshi_memory.items import store as item_store
from yanshi_memory.items.times import to_ms
from yanshi_memory.memories.passages import passages
from yanshi_memory.memories.wording import LABEL_LANGUAGE
from yanshi_memory.recall.audience import PUBLIC, chat_key_of
from yanshi_memory.tables import items, notes
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import TooLarge

MAX_PASSAGES = 10_000
"""Over all of a note's chats, since each has its own copy."""


def put(tx: Tx, account: str, name: str, body: NoteBody, now: datetime) -> Note:
    note = Note(name=name, text=body.text, chats=tuple(dict.fromkeys(body.chats)), at=now)
    at_ms = to_ms(now)
    found = [
        say(LABEL_LANGUAGE, "memory.memories.label.note", text=text) for text in passages(note.text)
    ]
    texts = dict(zip(_keys(name, len(found)), found, strict=True))
    if len(texts) * len(_places(note)) > MAX_PASSAGES:
        raise TooLarge("memory.memories.note_too_large", limit=MAX_PASSAGES)
    remove(tx, account, name)
    tx.execute(insert(notes), {**note.model_dump(), "account": account, "passages": len(texts)})
    for chat in _places(note):
        item_store.add_texts(tx, account, chat, texts, type="note", at_ms=at_ms, heard_ms=at_ms)
    return note


def remove(tx: Tx, account: str, name: str) -> bool:
    tx.lock([f"note {account} {name}"])
    named = delete(notes).where(notes.c.account == account, notes.c.name == name)
    if (row := tx.row(named.returning(notes))) is None:
        return False
    note = Note(**row._mapping)
    chat_keys = [chat_key_of(account, chat) for chat in _places(note)]
    i = items.c
    item_store.blank(
        tx, i.room.in_(chat_keys), i.key.in_(_keys(name, row.passages)), i.type == "note"
    )
    return True


def of_account(account: str) -> Select[Any]:
    return select(notes).where(notes.c.account == account)


def _keys(name: str, count: int) -> list[str]:
    return [f"{name}#{n + 1}" for n in range(count)]


def _places(note: Note) -> tuple[str, ...]:
    return (PUBLIC,) if ACCOUNT_DEFAULTS in note.chats else note.chats
