"""How each persona stands with each person."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import Select, and_, bindparam, delete, select, update

from yanshi_contracts.common.base import Page
from yanshi_contracts.judge.configured import PersonaRenamed
from yanshi_contracts.memory.memories import Manner, RelationshipInFull, RelationshipPin
from yanshi_contracts.memory.recall import Relationship
from yanshi_memory.proposals.batch import RelationshipChange
from yanshi_memory.tables import MannerRow, RelationshipRow, manners, relationships
from yanshi_runtime.database.paging import PageWanted
from yanshi_runtime.database.transaction import Tx

FIRST_CLOSENESS = 10
STEP = 2
MOST_A_DAY = 6
MOOD_LASTS = timedelta(days=3)

_r, _n = relationships.c, manners.c
_IN_CHAT = (
    select(_r.person, _r.closeness, _n.calls_them, _n.calls_twin, _n.mood, _n.at, _n.pinned)
    .outerjoin(manners, and_(_n.relationship == _r.seq, _n.chat == bindparam("chat")))
    .where(_r.account == bindparam("account"), _r.persona == bindparam("persona"))
    .where(_r.person == bindparam("person"))
)


class Pair(NamedTuple):
    account: str
    persona: str
    person: str


def in_chat(tx: Tx, pair: Pair, chat: str, now: datetime) -> Relationship | None:
    if (row := tx.row(_IN_CHAT, **pair._asdict(), chat=chat)) is None:
        return None
    is_recent = row.pinned or (row.at is not None and now - row.at < MOOD_LASTS)
    return Relationship(
        person=row.person,
        closeness=row.closeness,
        calls_them=row.calls_them or "",
        calls_twin=row.calls_twin or "",
        mood=row.mood if is_recent else "",
    )


def move(
    tx: Tx, pair: Pair, chat: str, move: RelationshipChange, memory: str, now: datetime
) -> str | None:
    """Closeness moves one small step, a few times a day. Returns the last move's memory."""
    row = _ensure(tx, pair)
    moved = row.moved if row.day == now.date() else 0
    if move.closer and not row.pinned and moved < MOST_A_DAY:
        closeness = max(0, min(100, row.closeness + (STEP if move.closer > 0 else -STEP)))
        values = {"closeness": closeness, "day": now.date(), "moved": moved + STEP}
        tx.execute(update(relationships).where(_r.seq == row.seq).values(values))
    before = tx.row_as(
        MannerRow, select(manners).where(_n.relationship == row.seq, _n.chat == chat)
    )
    manner = {"relationship": row.seq, "chat": chat, "memory": memory, "at": now}
    if not (before and before.pinned):
        forms = {"calls_them": move.calls_them, "calls_twin": move.calls_twin}
        manner |= {"mood": move.mood} | {name: form for name, form in forms.items() if form}
    tx.upsert(manners, [manner])
    return before.memory if before else None


def pin(tx: Tx, pair: Pair, pins: RelationshipPin, now: datetime) -> RelationshipInFull:
    row = _ensure(tx, pair)
    closeness = row.closeness if pins.closeness is None else pins.closeness
    values = {"closeness": closeness, "pinned": pins.closeness is not None}
    tx.execute(update(relationships).where(_r.seq == row.seq).values(values))
    tx.execute(update(manners).where(_n.relationship == row.seq).values(pinned=False))
    pinned = {"relationship": row.seq, "at": now, "pinned": True}
    for manner in pins.chats:
        tx.upsert(manners, [manner.model_dump() | pinned])
    return in_full(tx, [_ensure(tx, pair)])[0]


def of_account(account: str, person: str | None) -> Select[Any]:
    everyone = select(relationships).where(_r.account == account)
    return everyone if person is None else everyone.where(_r.person == person)


def in_full(tx: Tx, rows: Sequence[RelationshipRow]) -> list[RelationshipInFull]:
    chats = defaultdict(list)
    for manner in tx.rows(select(manners).where(_n.relationship.in_([row.seq for row in rows]))):
        chats[manner.relationship].append(Manner(**manner._mapping))
    return [
        RelationshipInFull(
            persona=row.persona,
            person=row.person,
            closeness=row.closeness,
            pinned=row.pinned,
            chats=tuple(chats[row.seq]),
        )
        for row in rows
    ]


def remove(tx: Tx, account: str, person: str) -> None:
    theirs = (_r.account == account, _r.person == person)
    tx.execute(delete(manners).where(_n.relationship.in_(select(_r.seq).where(*theirs))))
    tx.execute(delete(relationships).where(*theirs))


def _ensure(tx: Tx, pair: Pair) -> RelationshipRow:
    tx.insert_new(relationships, [pair._asdict() | {"closeness": FIRST_CLOSENESS}])
    [row] = tx.rows_as(
        RelationshipRow, select(relationships).filter_by(**pair._asdict()).with_for_update()
    )
    return row


def page(tx: Tx, wanted: PageWanted, account: str, person: str | None) -> Page[RelationshipInFull]:
    rows = wanted.page(tx, of_account(account, person), RelationshipRow)
    return Page(items=in_full(tx, rows.items), next=rows.next)


def follow_renames(tx: Tx, renames: Sequence[PersonaRenamed]) -> None:
    """Moves relationships to a persona's new name, unless that name has its own with the person."""
    other = relationships.alias()
    for each in sorted(renames, key=lambda each: each.at):
        taken = select(other.c.seq).where(
            other.c.account == _r.account, other.c.persona == each.new, other.c.person == _r.person
        )
        moving = update(relationships).where(_r.persona == each.old, ~taken.exists())
        tx.execute(moving.values(persona=each.new))
