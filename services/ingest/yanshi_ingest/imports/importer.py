"""Adds one batch of an export to the archive."""

from collections.abc import Sequence
from functools import partial

from sqlalchemy import select

from yanshi_contracts.ingest.history import BatchImported, ImportBatch, ImportedLine, Speaker
from yanshi_contracts.ingest.messages import Origin
from yanshi_ingest.archive.writer import archived
from yanshi_ingest.contacts.store import ITSELF
from yanshi_ingest.imports import link_store, overlap, store
from yanshi_ingest.tables import contacts, logins
from yanshi_runtime.database.transaction import Tx, dump_json
from yanshi_runtime.erasure.tombstones import Tombstones
from yanshi_runtime.service.context import ServiceContext

_QUICK_LINES = 1500


async def add_batch(context: ServiceContext, account: str, batch: ImportBatch) -> BatchImported:
    def look(tx: Tx) -> tuple[int, list[Speaker], list[overlap.Stored]]:
        began_at = store.last_seq(tx) if batch.began_at is None else batch.began_at
        stored = store.beside(tx, account, batch.chat, batch.lines, began_at)
        return began_at, _speakers(context, tx, account, batch), stored

    began_at, speakers, stored = await context.database.read(look)
    new, erased = overlap.sort_out(batch.lines, speakers, stored)
    added = 0
    if new:
        added, buried = await context.database.write(partial(_add, context, account, batch, new))
        erased += buried
    archived.labels(account).inc(added)
    known = len(batch.lines) - added - erased
    return BatchImported(added=added, known=known, erased=erased, began_at=began_at)


def _add(
    context: ServiceContext, account: str, batch: ImportBatch, lines: Sequence[ImportedLine], tx: Tx
) -> tuple[int, int]:
    """How many were added, and how many a tombstone kept out."""
    if len(lines) > _QUICK_LINES:
        tx.expect_slow()
    erased_at = Tombstones.load(tx).erased_at
    tx.lock([link_store.lock_of(account, batch.chat)])
    speakers = _speakers(context, tx, account, batch)

    def buried_until(*people: str) -> float:
        times = (erased_at.get((account, person)) for person in people)
        return max((at.timestamp() for at in times if at), default=-1)

    floors = [buried_until(speaker.id, batch.chat) for speaker in speakers]
    whose = [(s.id, s.name, (Origin.OWNER if s.mine else Origin.OTHER).value) for s in speakers]
    rows = [
        (id, *whose[place], at, kind, text, quotes, sticker)
        for id, place, at, kind, text, quotes, sticker in lines
        if at > floors[place]
    ]
    if batch.chat_name and (account, batch.chat) not in erased_at:
        named = {"id": batch.chat, "name": batch.chat_name, "remark": ""}
        tx.insert_new(contacts, [{"account": account, "chat": ITSELF, **named}])
    added = store.add(tx, account, batch.chat, dump_json(rows), context.clock.now())
    return added, len(lines) - len(rows)


def _speakers(context: ServiceContext, tx: Tx, account: str, batch: ImportBatch) -> list[Speaker]:
    """With the ids that the owner has linked, and the owner's own."""
    settings, linked = context.settings.account(account), link_store.linked(tx, account, batch.chat)
    logged_in = tx.scalar(select(logins.c.self_id).where(logins.c.account == account))
    owner = next(iter(settings.owner_ids), None) or logged_in or settings.self_id or account
    speakers = []
    for speaker in batch.speakers:
        id = linked.get(speaker.id, speaker.id) or (owner if speaker.mine else "")
        mine = speaker.mine or id in settings.owner_ids
        speakers.append(Speaker(id=id, name=speaker.name, mine=mine))
    return speakers
