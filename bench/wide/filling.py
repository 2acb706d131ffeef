"""Writes a made-up store straight into the services' tables, which is many times quicker."""

from functools import partial
from typing import Any

from sqlalchemy import select, text

from bench.wide.made_up import Batch, Row, Size, Years, contacts
from yanshi_channels.wechat.ids import is_group
from yanshi_contracts.common.base import STATEFUL_SERVICES, Service
from yanshi_contracts.ingest.messages import ArchivedMessage
from yanshi_ingest import tables as ingest
from yanshi_judge import tables as judge
from yanshi_memory import tables as memory
from yanshi_memory.items import store as items
from yanshi_memory.items.times import to_ms
from yanshi_memory.memories import store as memories
from yanshi_memory.recall.audience import chat_key_of
from yanshi_outbox import tables as outbox
from yanshi_responder import tables as responder
from yanshi_runtime.database.opening import open_databases
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.settings.root import Settings

_TABLES = {
    Service.INGEST: (ingest.messages,),
    Service.JUDGE: (judge.lines, judge.runs, judge.usage),
    Service.RESPONDER: (responder.turns, responder.calls),
    Service.OUTBOX: (outbox.sends,),
}


async def fill(settings: Settings, size: Size) -> None:
    """Memory's index is left for the product to build."""
    async with open_databases(settings, STATEFUL_SERVICES) as databases:
        named = list(contacts(size))
        await databases[Service.INGEST].write(lambda tx: tx.insert_new(ingest.contacts, named))
        for batch in Years(size).batches():
            for service, tables in _TABLES.items():
                await databases[service].write(partial(_insert, tables, batch))
            await databases[Service.MEMORY].write(partial(_remember, batch))
        if settings.database_url:
            # As its autovacuum would have, over those years.
            await databases[Service.INGEST].write(lambda tx: tx.execute(text("ANALYZE")))


def _insert(tables: Any, batch: Batch, tx: Tx) -> None:
    tx.expect_slow()
    for table in tables:
        tx.insert_new(table, batch.rows[table.name])


def _remember(batch: Batch, tx: Tx) -> None:
    tx.expect_slow()
    items.add_messages(tx, list(map(_as_heard, batch.rows["messages"])), embed=False)
    for said in batch.rows["memories"]:
        place, person = chat_key_of(said["account"], said["chat"]), said["sender"]
        source = tx.scalar(select(memory.items.c.id).filter_by(room=place, key=said["id"]))
        row = {name: said[name] for name in ("account", "chat", "text", "at")}
        row |= {"room": place, "in_group": is_group(said["chat"]), "heard_ms": to_ms(said["at"])}
        row |= {"subject": "person", "person": person, "said_by": person, "people": [person]}
        row |= {"kind": "fact", "public": False, "state": "active", "reason": "原话"}
        memories.add(tx, row, [source])
        pair = {"account": said["account"], "persona": "twin", "person": person}
        tx.insert_new(memory.relationships, [pair | {"closeness": 30}])


def _as_heard(row: Row) -> ArchivedMessage:
    """As history, so that no learning waits to be done."""
    place = {"in_group": is_group(row["chat"]), "archived_at": row["at"], "imported": True}
    return ArchivedMessage.model_validate(row | place)
