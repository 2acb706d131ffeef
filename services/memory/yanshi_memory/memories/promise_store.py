"""The twin's promises: a day's for the diary, and those due for the judge to follow up."""

from datetime import datetime

from sqlalchemy import select

from yanshi_contracts.memory.memories import Kind, State, Subject
from yanshi_contracts.memory.promises import Promise, Promises, PromisesDue
from yanshi_contracts.responder.diary import (
    MAX_ITEM_CHARS,
    MAX_ITEMS,
    Day,
    DayPromises,
    Item,
    Topic,
)
from yanshi_memory.items.times import from_ms
from yanshi_memory.memories.store import with_sources
from yanshi_memory.recall.audience import chat_key_of
from yanshi_memory.tables import MemoryRow, memories
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.text.incoming import cut


def due_times(tx: Tx, accounts: list[str]) -> list[tuple[str, datetime]]:
    """Returns the account and due time of each open promise that has one."""
    m = memories.c
    is_open = (m.account.in_(accounts), m.state == State.ACTIVE, m.due_at.is_not(None))
    return [
        (account, due_at)
        for account, due_at in tx.rows(select(m.account, m.due_at).where(*is_open))
    ]


def due(asked: PromisesDue, tx: Tx) -> Promises:
    """Returns the open promises of these chats that fall due in the span."""
    m = memories.c
    query = (
        select(m.id, m.chat, m.text, m.due_at, m.people, m.heard_ms)
        .where(m.room.in_([chat_key_of(asked.account, chat) for chat in asked.chats]))
        .where(m.state == State.ACTIVE.value, m.item.is_not(None))
        .where(m.due_at > asked.after, m.due_at <= asked.until)
        .order_by(m.due_at)
        .limit(200)
    )
    rows = tx.rows(query)
    items = (
        Promise(**{**row._mapping, "people": dict.fromkeys(row.people, from_ms(row.heard_ms))})
        for row in rows
    )
    return Promises(items=tuple(items))


def of_day(span: DayPromises, tx: Tx) -> Day:
    """Returns the promises learnt that day or the day before: learning often waits for night."""
    m, after = memories.c, span.after - (span.until - span.after)
    own = {"subject": Subject.SELF.value, "kind": Kind.PROMISE.value, "state": State.ACTIVE.value}
    query = select(memories).filter_by(account=span.account, **own)
    rows = tx.rows_as(
        MemoryRow, query.where(m.at > after, m.at <= span.until).order_by(m.seq).limit(MAX_ITEMS)
    )
    items = (
        Item(
            topic=Topic.PROMISED,
            chat=memory.chat,
            who=next(
                (each.sender_name for each in memory.sources if each.sender == memory.chat), ""
            ),
            text=cut(memory.text, MAX_ITEM_CHARS),
            at=memory.sources[0].at,
            messages=tuple(each.id for each in memory.sources),
            people=dict.fromkeys(row.people, from_ms(row.heard_ms)),
        )
        for row, memory in zip(rows, with_sources(tx, rows), strict=True)
        if memory.sources
    )
    return Day(items=tuple(items))
