"""Style notes in SQL, and the studies that propose them."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Select, bindparam, delete, func, select, update

from yanshi_contracts.ingest.messages import Origin
from yanshi_contracts.judge.likeness.lessons import StyleNote
from yanshi_contracts.judge.owner.inbox import Closing
from yanshi_judge.chats.store import ChatKey, place
from yanshi_judge.inbox import store as inbox
from yanshi_judge.tables import (
    StyleNoteRow,
    inbox_items,
    lessons,
    lines,
    style_notes,
    style_studies,
    unlearnt,
)
from yanshi_runtime.database.tables import json_contains
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.declarations import Condition

_DECLINED_READ = 8
_LESSONS_SEARCHED = 2000
_CHATS_LISTED = 50
_LINES_SEARCHED = 2000

_n = style_notes.c
_ACCEPTED = (
    select(style_notes)
    .where(_n.chat == bindparam("chat"), _n.account == bindparam("account"), _n.is_accepted)
    .order_by(_n.seq)
)
_WAITS = select(inbox_items.c.seq).where(inbox_items.c.seq == _n.item, inbox.IS_OPEN).exists()


def accepted(tx: Tx, key: ChatKey, *, without: Collection[str]) -> list[StyleNoteRow]:
    """Returns a chat's notes in force, less those that were drawn from these people's words."""
    found = tx.rows_as(StyleNoteRow, _ACCEPTED, **place(key))
    return [note for note in found if set(note.people).isdisjoint(without)]


def declined(tx: Tx, key: ChatKey) -> Sequence[StyleNoteRow]:
    """Returns the chat's latest notes that the owner did not accept."""
    query = select(style_notes).filter_by(**place(key), is_accepted=False).where(~_WAITS)
    return tx.rows_as(StyleNoteRow, query.order_by(_n.seq.desc()).limit(_DECLINED_READ))


def has_waiting(tx: Tx, key: ChatKey) -> bool:
    return bool(tx.count(style_notes, _n.account == key[0], _n.chat == key[1], _WAITS))


def add(tx: Tx, note: StyleNoteRow) -> None:
    tx.insert_new(style_notes, [note.model_dump(exclude={"seq"})])


def accept(tx: Tx, item: int) -> None:
    """Puts an item's note in force, in place of the one that it replaces."""
    accepting = update(style_notes).filter_by(item=item).values(is_accepted=True)
    if replaced := tx.scalar(accepting.returning(_n.replaces)):
        unlearn(tx, replaced)


def find(tx: Tx, account: str, id: str) -> StyleNoteRow | None:
    query = select(style_notes).filter_by(account=account, id=id, is_accepted=True)
    return tx.row_as(StyleNoteRow, query)


def unlearn(tx: Tx, id: str) -> None:
    tx.execute(delete(style_notes).filter_by(id=id))
    tx.insert_new(unlearnt, [{"id": id}])


def remove_made_from(tx: Tx, source: str, now: datetime) -> None:
    remove_where(tx, json_contains(_n.sources, source), now)


def remove_where(
    tx: Tx, rows: Condition, now: datetime | ColumnElement[datetime] = inbox_items.c.updated_at
) -> None:
    """Deletes the notes, and withdraws the items that show them."""
    for (item,) in tx.rows(delete(style_notes).where(rows).returning(_n.item)):
        inbox.close(tx, Closing.WITHDRAWN, now, inbox_items.c.seq == item)
        inbox.drop_detail(tx, item)


def move(tx: Tx, old: ChatKey, new: ChatKey) -> None:
    tx.execute(update(style_notes).filter_by(**place(old)).values(chat=new[1]))


def listing(account: str, chat: str | None) -> Select[*tuple[Any, ...]]:
    """Returns the query for the notes in force, with the fields of `StyleNote`."""
    query = select(_n.seq, *(_n[name] for name in StyleNote.model_fields))
    query = query.filter_by(account=account, is_accepted=True)
    return query.filter_by(chat=chat) if chat else query


def add_study(tx: Tx, key: ChatKey, now: datetime) -> None:
    tx.insert_new(style_studies, [{**place(key), "at": now}])


def studies_since(tx: Tx, account: str, since: datetime) -> int:
    return tx.count(style_studies, style_studies.c.account == account, style_studies.c.at >= since)


def last_studied_at(tx: Tx, key: ChatKey) -> datetime | None:
    at: datetime | None = tx.scalar(select(func.max(style_studies.c.at)).filter_by(**place(key)))
    return at


def chats_taught_since(tx: Tx, since: datetime) -> list[ChatKey]:
    """Returns the chats that have had a lesson since then, the one with the most first."""
    by = (lessons.c.account, lessons.c.chat)
    latest = select(*by).where(lessons.c.at > since).order_by(lessons.c.at.desc())
    recent = latest.limit(_LESSONS_SEARCHED).subquery()
    query = select(recent).group_by(*recent.c).order_by(func.count().desc()).limit(_CHATS_LISTED)
    return [(account, chat) for account, chat in tx.rows(query)]


def owners_latest_lines(tx: Tx, key: ChatKey, count: int) -> list[str]:
    """Returns the ids of the owner's latest lines among a chat's latest, newest first."""
    latest = select(lines.c.seq, lines.c.id, lines.c.origin).filter_by(**place(key))
    recent = latest.order_by(lines.c.seq.desc()).limit(_LINES_SEARCHED).subquery()
    own = select(recent.c.id).where(recent.c.origin == Origin.OWNER.value)
    return [id for (id,) in tx.rows(own.order_by(recent.c.seq.desc()).limit(count))]
