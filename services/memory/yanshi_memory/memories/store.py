"""Memories, their evidence, and the copies of them that recall finds."""

import secrets
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Row, Select, delete, insert, select, update

from yanshi_contracts.memory.memories import (
    CORRECTED,
    Kind,
    Memory,
    MemoryChange,
    Source,
    State,
    Subject,
)
from yanshi_memory.items import store as item_store
from yanshi_memory.items.times import from_ms, to_ms
from yanshi_memory.recall import store as candidates
from yanshi_memory.recall.audience import PUBLIC, may_recall
from yanshi_memory.tables import evidence, items, manners, memories
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import Tombstones
from yanshi_runtime.errors import BadInput, NotFound

_m = memories.c
_UNFOUNDED = select(evidence.c.memory).where(evidence.c.item.in_(item_store.JUST_BLANKED))
_PROMISE_STATES = (State.ACTIVE, State.KEPT, State.DROPPED)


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
    """The owner's change. Returns the id of the memory that now stands."""
    Tombstones.load(tx)
    tx.lock([id])
    old = find(tx, account, id)
    is_promise = old.kind == Kind.PROMISE
    if old.state not in _PROMISE_STATES or old.kind == Kind.RELATIONSHIP:
        raise BadInput(f"Memory {id} is not one that is recalled, so it can only be deleted.")
    if (edit.state or edit.due_at) and not (is_promise and edit.state in (None, *_PROMISE_STATES)):
        raise BadInput("Only a promise has a due time, or a state: active, kept or dropped.")
    values = edit.model_dump(exclude_none=True)
    if values.get("text", old.text) == old.text:
        change(tx, id, **values | {"text": old.text})
        return id
    change(tx, id, state=State.SUPERSEDED)
    row = {name: value for name, value in old._mapping.items() if name not in ("seq", "item")}
    shown_by = [item for (item,) in tx.rows(select(evidence.c.item).where(evidence.c.memory == id))]
    return add(tx, row | values | {"supersedes": id, "reason": CORRECTED, "at": now}, shown_by)


def remove(tx: Tx, *conditions: Any) -> None:
    rows = tx.rows(delete(memories).where(*conditions).returning(_m.id, _m.item))
    for start in range(0, len(rows), 1000):
        ids, copies = zip(*rows[start : start + 1000], strict=True)
        item_store.blank(tx, items.c.id.in_(copies))
        tx.execute(delete(evidence).where(evidence.c.memory.in_(ids)))
        tx.execute(delete(manners).where(manners.c.memory.in_(ids), ~manners.c.pinned))


def unfounded(tx: Tx) -> Sequence[Row[Any]]:
    """Returns the memories that rest on a message which was just blanked."""
    return tx.rows(select(memories).where(_m.id.in_(_UNFOUNDED))) if tx.row(_UNFOUNDED) else ()


def remove_unfounded(tx: Tx) -> None:
    """Call after blanking messages: no memory outlives its evidence."""
    if tx.row(_UNFOUNDED):
        remove(tx, _m.id.in_(_UNFOUNDED))


def find(tx: Tx, account: str, id: str) -> Row[Any]:
    if (row := tx.row(of_account(account).where(_m.id == id))) is None:
        raise NotFound(f"There is no memory {id!r}.")
    return row


def of_account(account: str, **equal: str | None) -> Select[Any]:
    given = [_m[name] == value for name, value in equal.items() if value is not None]
    return select(memories).where(_m.account == account, *given)


def is_due(account: str, state: State, before: datetime) -> ColumnElement[bool]:
    """A subquery, or SQLite would walk all memories in order to find the few that are due."""
    due = select(_m.seq).where(_m.account == account, _m.state == state, _m.due_at < before)
    return _m.seq.in_(due.correlate(None))


def promised(tx: Tx, accounts: list[str]) -> Sequence[Row[Any]]:
    """The account and due time of each open promise that has one."""
    is_open = (_m.account.in_(accounts), _m.state == State.ACTIVE, _m.due_at.is_not(None))
    return tx.rows(select(_m.account, _m.due_at).where(*is_open))


def history(tx: Tx, account: str, id: str) -> list[Row[Any]]:
    """A memory with those that came before and after it, newest first."""
    line = [find(tx, account, id)]
    while earlier := tx.row(select(memories).where(_m.id == (line[-1].supersedes or ""))):
        line.append(earlier)
    while later := tx.row(select(memories).where(_m.supersedes == line[0].id)):
        line.insert(0, later)
    return line


def latest(tx: Tx, account: str, holding: str, limit: int) -> Sequence[Row[Any]]:
    recalled = of_account(account).where(_m.item.is_not(None)).order_by(_m.seq.desc())
    return tx.rows(recalled.where(_m.text.icontains(holding, autoescape=True)).limit(limit))


def shown_to(tx: Tx, account: str, person: str) -> list[Row[Any]]:
    """The facts about a person that their own private chat may recall, newest first.

    What someone else said of them in another chat is left out, even if the owner made it public.
    """
    facts = of_account(account, person=person, kind=Kind.FACT)
    facts = facts.where(_m.heard_from.is_(None) | (_m.chat == person))
    rows = tx.rows(facts.order_by(_m.seq.desc()))
    copies = candidates.by_id(tx, [row.item for row in rows if row.item])
    allowed = {copy.id for copy in copies if may_recall(account, person, copy, in_group=False)}
    return [row for row in rows if row.item in allowed]


def with_sources(tx: Tx, rows: Sequence[Any]) -> list[Memory]:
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


def wording(memory: Row[Any]) -> str:
    """A prompt shows only this, so it must say what kind of thing it is."""
    if memory.heard_from is not None:
        return f"（传闻，听{memory.heard_from}说的）{memory.text}"
    if memory.kind == Kind.PROMISE:
        return f"（自己答应过，还没兑现）{memory.text}"
    if memory.subject == Subject.SELF or memory.kind == Kind.OPINION:
        return f"（自己的{'看法' if memory.kind == Kind.OPINION else '事'}）{memory.text}"
    return str(memory.text)


def _publish(tx: Tx, id: str) -> None:
    """Replace the memory's copy in `items` with what should be recalled now, if anything."""
    if (memory := tx.row(select(memories).where(_m.id == id))) is None:
        return
    if memory.item is not None:
        item_store.blank(tx, items.c.id == memory.item)
    item = None
    if memory.state == State.ACTIVE and memory.kind != Kind.RELATIONSHIP:
        [item] = item_store.add_texts(
            tx,
            memory.account,
            PUBLIC if memory.public else memory.chat,
            {id: wording(memory)},
            type="memory",
            in_group=memory.in_group,
            sender=memory.said_by,
            sources=memory.people,
            at_ms=to_ms(memory.at),
            heard_ms=memory.heard_ms,
        )
    tx.execute(update(memories).where(_m.id == id).values(item=item))
