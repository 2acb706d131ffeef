"""Gives imported lines the id of the person whom their name was linked to."""

from collections.abc import Sequence

from sqlalchemy import case, delete, select, update

from yanshi_contracts.common.erasure import WordsWithdrawn
from yanshi_contracts.ingest.history import NameLinked
from yanshi_memory.items import erasure_store
from yanshi_memory.memories import relationship_store
from yanshi_memory.recall.audience import chat_key_of
from yanshi_memory.tables import WAITING, MemoryRow, NameRow, items, memories, names, relationships
from yanshi_runtime.database.tables import json_contains
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import Tombstones


def relink(tx: Tx, links: Sequence[NameLinked]) -> list[WordsWithdrawn]:
    """Returns an act for each name whose person has asked to be forgotten."""
    erased_at, acts = Tombstones.load(tx).or_forgotten.erased_at, []
    for link in links:
        here = chat_key_of(link.account, link.chat)
        tx.lock([str(here)])
        if (link.account, link.person) in erased_at:
            # They asked to be forgotten, and these lines were missed for want of the link.
            acts.append(erasure_store.forgetting(link.account, link.name, link.at))
            continue
        _move_lines(tx, here, link)
        _move_memories(tx, here, link)
        _move_relationships(tx, link)
    return acts


def _move_lines(tx: Tx, here: int, link: NameLinked) -> None:
    i = items.c
    # A point is filed under its sender, so it is indexed again.
    again = {"indexed_as": WAITING, "embedded_as": case((i.embedded_as.is_not(None), WAITING))}
    theirs = update(items).where(i.room == here, i.sender == link.name, i.text != "")
    tx.execute(theirs.values(sender=link.person, **again))
    named = (names.c.room == here, names.c.person == link.name)
    rows = tx.rows_as(NameRow, select(names).where(*named))
    tx.insert_new(names, [{"room": here, "person": link.person, "name": row.name} for row in rows])
    tx.execute(delete(names).where(*named))


def _move_memories(tx: Tx, here: int, link: NameLinked) -> None:
    m = memories.c
    about_name = select(memories).where(m.room == here, json_contains(m.people, link.name))
    for row in tx.rows_as(MemoryRow, about_name):
        held = {"person": row.person, "said_by": row.said_by}
        moved = {column: link.person for column, value in held.items() if value == link.name}
        people = sorted({*row.people, link.person})
        tx.execute(update(memories).where(m.id == row.id).values(people=people, **moved))


def _move_relationships(tx: Tx, link: NameLinked) -> None:
    """Gives the name's relationships to the person, who keeps any that they have already."""
    r = relationships.c
    own = tx.rows(select(r.persona).where(r.account == link.account, r.person == link.person))
    by_name = (r.account == link.account, r.person == link.name)
    free = r.persona.not_in([persona for (persona,) in own])
    tx.execute(update(relationships).where(*by_name, free).values(person=link.person))
    relationship_store.remove(tx, link.account, link.name)
