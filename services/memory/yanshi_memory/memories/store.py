"""Memories, their evidence, and the copies of them that recall finds."""

import secrets
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from datetime import datetime
from typing import Any

from sqlalchemy import Select, delete, insert, select, update

from yanshi_contracts.common.base import Page
from yanshi_contracts.common.words import Phrase, phrase
from yanshi_contracts.ingest.messages import Origin
from yanshi_contracts.memory.memories import (
    Kind,
    Memory,
    MemoryChange,
    Source,
    State,
    Subject,
)
from yanshi_memory.items import store as item_store
from yanshi_memory.items.times import from_ms, to_ms
from yanshi_memory.memories.wording import recalled_text
from yanshi_memory.recall import store as candidates
from yanshi_memory.recall.audience import PUBLIC, chat_key_of, may_recall
from yanshi_memory.tables import MemoryRow, evidence, items, manners, memories
from yanshi_runtime.database.paging import PageWanted
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import hold_off_erasure
from yanshi_runtime.errors import BadInput, NotFound

_m = memories.c
_UNFOUNDED = select(evidence.c.memory).where(evidence.c.item.in_(item_store.JUST_BLANKED))
_PROMISE_STATES = (State.ACTIVE, State.KEPT, State.DROPPED)


def reason_columns(reason: Phrase | None) -> dict[str, Any]:
    return {"reason": str(reason or ""), "cause": asdict(reason) if reason else None}


def as_correction(at: datetime) -> dict[str, Any]:
    """Returns the values that make a memory the owner's word, and so no longer hearsay."""
    reason = reason_columns(phrase("memory.memories.corrected"))
    return {**reason, "corrected_at": at, "heard_from": None}


def add(tx: Tx, row: Mapping[str, Any], shown_by: Sequence[int]) -> str:
    id = f"m{secrets.token_hex(5)}"
    tx.execute(insert(memories), {**row, "id": id})
    tx.insert_new(evidence, [{"memory": id, "item": item} for item in shown_by])
    _publish(tx, id)
    return id


def add_evidence(tx: Tx, id: str, shown_by: Sequence[int], people: Sequence[str]) -> None:
    tx.insert_new(evidence, [{"memory": id, "item": item} for item in shown_by])
    everyone = sorted({*people, *tx.scalar(select(_m.people).where(_m.id == id))})
    tx.execute(update(memories).where(_m.id == id).values(people=everyone))


def change(tx: Tx, id: str, **values: Any) -> None:
    tx.execute(update(memories).where(_m.id == id).values(values))
    _publish(tx, id)


def edit(tx: Tx, account: str, id: str, edit: MemoryChange, now: datetime) -> str:
    """Makes the owner's change. Returns the id of the memory that now stands."""
    hold_off_erasure(tx)
    tx.lock([id])
    old = find(tx, account, id)
    is_promise = old.kind == Kind.PROMISE
    if old.state not in _PROMISE_STATES or old.kind == Kind.RELATIONSHIP:
        raise BadInput("memory.memories.not_recalled", id=id)
    if (edit.state or edit.due_at) and not (is_promise and edit.state in (None, *_PROMISE_STATES)):
        raise BadInput("memory.memories.not_a_promise")
    values = edit.model_dump(exclude_none=True)
    if values.get("text", old.text) == old.text:
        change(tx, id, **values | {"text": old.text})
        return id
    change(tx, id, state=State.SUPERSEDED)
    row = {name: getattr(old, name) for name in MemoryRow.model_fields.keys() - {"seq", "item"}}
    shown_by = [item for (item,) in tx.rows(select(evidence.c.item).where(evidence.c.memory == id))]
    return add(tx, row | values | as_correction(now) | {"supersedes": id, "at": now}, shown_by)


def remove(tx: Tx, *conditions: Any) -> None:
    rows = tx.rows(delete(memories).where(*conditions).returning(_m.id, _m.item))
    for start in range(0, len(rows), 1000):
        ids, copies = zip(*rows[start : start + 1000], strict=True)
        item_store.blank(tx, items.c.id.in_(copies))
        tx.execute(delete(evidence).where(evidence.c.memory.in_(ids)))
        tx.execute(delete(manners).where(manners.c.memory.in_(ids), ~manners.c.pinned))


def unfounded(tx: Tx) -> Sequence[MemoryRow]:
    """Returns the memories that rest on a message which was just blanked."""
    if tx.row(_UNFOUNDED) is None:
        return ()
    return tx.rows_as(MemoryRow, select(memories).where(_m.id.in_(_UNFOUNDED)))


def remove_unfounded(tx: Tx) -> None:
    """Removes the memories whose evidence was just blanked."""
    if tx.row(_UNFOUNDED):
        remove(tx, _m.id.in_(_UNFOUNDED))


def find(tx: Tx, account: str, id: str) -> MemoryRow:
    if (row := tx.row_as(MemoryRow, of_account(account).where(_m.id == id))) is None:
        raise NotFound("memory.memories.no_memory", id=id)
    return row


def of_account(account: str, **equal: str | None) -> Select[Any]:
    given = [_m[name] == value for name, value in equal.items() if value is not None]
    return select(memories).where(_m.account == account, *given)


def listed(
    account: str,
    *,
    chat: str | None,
    person: str | None,
    kind: Kind | None,
    state: State,
    holding: str,
    due_before: datetime | None,
) -> Select[Any]:
    """Returns the query for an account's memories that pass each filter which is given."""
    query = of_account(account, chat=chat, person=person, kind=kind, state=state)
    if chat:
        query = query.where(_m.room == chat_key_of(account, chat))
    if holding:
        query = query.where(_m.text.icontains(holding, autoescape=True))
    if due_before:
        # A subquery, or SQLite would walk all memories in order to find the few that are due.
        due = select(_m.seq).where(_m.account == account, _m.state == state, _m.due_at < due_before)
        query = query.where(_m.seq.in_(due.correlate(None)))
    return query


def account_of(tx: Tx, accounts: Sequence[str], id: str) -> str | None:
    """Returns the one among these accounts that has the memory."""
    account: str | None = tx.scalar(select(_m.account).where(_m.id == id))
    return account if account in accounts else None


def history(tx: Tx, account: str, id: str) -> list[MemoryRow]:
    """A memory with those that came before and after it, newest first."""
    versions = [find(tx, account, id)]
    every = select(memories)
    while earlier := tx.row_as(MemoryRow, every.where(_m.id == (versions[-1].supersedes or ""))):
        versions.append(earlier)
    while later := tx.row_as(MemoryRow, every.where(_m.supersedes == versions[0].id)):
        versions.insert(0, later)
    return versions


def latest(tx: Tx, account: str, holding: str, limit: int) -> Sequence[MemoryRow]:
    recalled = of_account(account).where(_m.item.is_not(None)).order_by(_m.seq.desc())
    return tx.rows_as(
        MemoryRow, recalled.where(_m.text.icontains(holding, autoescape=True)).limit(limit)
    )


def shown_to(tx: Tx, account: str, person: str) -> list[MemoryRow]:
    """The facts about a person that their own private chat may recall, newest first.

    What someone else said of them in another chat is left out, even if the owner made it public.
    """
    facts = of_account(account, person=person, kind=Kind.FACT)
    is_uncorrected_or_theirs = _m.corrected_at.is_(None) | (_m.said_by == person)
    facts = facts.where((_m.heard_from.is_(None) & is_uncorrected_or_theirs) | (_m.chat == person))
    rows = tx.rows_as(MemoryRow, facts.order_by(_m.seq.desc()))
    copies = candidates.by_id(tx, [row.item for row in rows if row.item])
    allowed = {copy.id for copy in copies if may_recall(account, person, copy, in_group=False)}
    return [row for row in rows if row.item in allowed]


def with_sources(tx: Tx, rows: Sequence[MemoryRow]) -> list[Memory]:
    sources = defaultdict(list)
    shown_by = select(evidence.c.memory, items).join(items, items.c.id == evidence.c.item)
    shown_by = shown_by.where(evidence.c.memory.in_([row.id for row in rows]))
    for line in tx.rows(shown_by.order_by(items.c.id)):
        said = {**line._mapping, "id": line.key, "at": from_ms(line.at_ms)}
        sources[line.memory].append(Source(**said))
    return [
        Memory(
            **{name: getattr(row, name) for name in Memory.model_fields if name in _m},
            hearsay=row.heard_from is not None,
            sources=tuple(sources[row.id]),
        )
        for row in rows
    ]


def _publish(tx: Tx, id: str) -> None:
    """Replace the memory's copy in `items` with what should be recalled now, if anything."""
    if (memory := tx.row_as(MemoryRow, select(memories).where(_m.id == id))) is None:
        return
    if memory.item is not None:
        item_store.blank(tx, items.c.id == memory.item)
    item = None
    if memory.state == State.ACTIVE and memory.kind != Kind.RELATIONSHIP:
        is_owners_word = memory.subject == Subject.OWNER or memory.corrected_at is not None
        [item] = item_store.add_texts(
            tx,
            memory.account,
            PUBLIC if memory.public else memory.chat,
            {id: recalled_text(memory)},
            type="memory",
            in_group=memory.in_group,
            sender=memory.said_by,
            origin=Origin.OWNER.value if is_owners_word else "",
            sources=memory.people,
            at_ms=to_ms(memory.at),
            heard_ms=memory.heard_ms,
        )
    tx.execute(update(memories).where(_m.id == id).values(item=item))


def page(tx: Tx, wanted: PageWanted, query: Select[*tuple[Any, ...]]) -> Page[Memory]:
    """Returns one page of the memories that `listed` selects."""
    rows = wanted.page(tx, query, MemoryRow)
    return Page(items=with_sources(tx, rows.items), next=rows.next)
