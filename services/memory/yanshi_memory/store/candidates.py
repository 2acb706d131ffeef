"""Reads a search's hits back, with their neighbours."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import ColumnElement, bindparam, case, literal_column, or_, select, tuple_

from yanshi_memory.index.base import Span
from yanshi_memory.search.ranking import EPISODE_GAP_MS, Candidate
from yanshi_memory.tables import items, names
from yanshi_runtime.database.transaction import Tx

MAX_NAMES = 2000

_i = items.c
# Spelt out, since a partial index is not chosen for a bound value.
MESSAGE_TYPE: ColumnElement[str] = literal_column("'message'")


def _neighbour(*, later: bool) -> ColumnElement[Any]:
    other = items.alias().c
    theirs, own = tuple_(other.at_ms, other.id), tuple_(_i.at_ms, _i.id)
    nearest = select(other.id).where(other.room == _i.room, other.type == MESSAGE_TYPE).limit(1)
    if later:
        nearest = nearest.where(theirs > own, other.at_ms <= _i.at_ms + EPISODE_GAP_MS)
        nearest = nearest.order_by(other.at_ms, other.id)
    else:
        nearest = nearest.where(theirs < own, other.at_ms >= _i.at_ms - EPISODE_GAP_MS)
        nearest = nearest.order_by(other.at_ms.desc(), other.id.desc())
    return case((_i.type == MESSAGE_TYPE, nearest.scalar_subquery()))


_BY_ID = select(
    *(_i[name] for name in Candidate._fields[:-2]), _neighbour(later=False), _neighbour(later=True)
).where(
    _i.id.in_(bindparam("ids", expanding=True)),
    _i.text != "",
    or_(_i.room != bindparam("room"), _i.key.not_in(bindparam("known", expanding=True))),
)
_MESSAGES = select(_i.id).where(_i.room == bindparam("room"), _i.type == MESSAGE_TYPE)
_DURING = (
    _MESSAGES.where(_i.at_ms >= bindparam("start"), _i.at_ms < bindparam("end"))
    .order_by(_i.at_ms)
    .limit(bindparam("limit"))
)
_IN_GROUP = (
    select(_i.in_group).where(_i.room == bindparam("room"), _i.type == MESSAGE_TYPE).limit(1)
)
_NAMES = (
    select(names.c.name, names.c.person).where(names.c.room == bindparam("room")).limit(MAX_NAMES)
)


def by_id(
    tx: Tx, ids: Collection[int], room: int = 0, known: Sequence[str] = ()
) -> list[Candidate]:
    """Leaves out those of that room whose keys are `known`."""
    rows = tx.rows(_BY_ID, ids=list(ids), room=room, known=known) if ids else ()
    return list(map(Candidate._make, rows))


def during(tx: Tx, room: int, spans: Sequence[Span], limit: int) -> list[int]:
    ids: list[int] = []
    for start, end in spans:
        found = tx.rows(_DURING, room=room, start=start, end=end, limit=limit - len(ids))
        ids += [id for (id,) in found]
    return ids


def is_group(tx: Tx, room: int) -> bool:
    return bool(tx.scalar(_IN_GROUP, room=room))


def names_in(tx: Tx, room: int) -> Sequence[Any]:
    return tx.rows(_NAMES, room=room)
