"""The promises that have fallen due, for the judge to follow up."""

from sqlalchemy import select

from yanshi_contracts.groups import Promise, Promises, PromisesDue
from yanshi_contracts.memories import State
from yanshi_memory.audience import room
from yanshi_memory.tables import memories
from yanshi_memory.times import from_ms
from yanshi_runtime.node import Node


async def due(node: Node, asked: PromisesDue) -> Promises:
    m = memories.c
    query = (
        select(m.id, m.chat, m.text, m.due_at, m.people, m.heard_ms)
        .where(m.room.in_([room(asked.account, chat) for chat in asked.chats]))
        .where(m.state == State.ACTIVE.value, m.item.is_not(None))
        .where(m.due_at > asked.after, m.due_at <= asked.until)
        .order_by(m.due_at)
        .limit(200)
    )
    rows = await node.database.read(lambda tx: tx.rows(query))
    items = (
        Promise(**{**row._mapping, "people": dict.fromkeys(row.people, from_ms(row.heard_ms))})
        for row in rows
    )
    return Promises(items=tuple(items))
