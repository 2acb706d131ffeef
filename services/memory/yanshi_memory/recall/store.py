"""Reads a search's hits back, with their neighbours."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import ColumnElement, and_, bindparam, case, func, literal_column, or_, select

from yanshi_memory.index.base import Span
from yanshi_memory.recall.ranking import EPISODE_GAP_MS, Candidate
from yanshi_memory.tables import items, names
from yanshi_runtime.database.transaction import Tx

MAX_NAMES = 2000

_i = items.c
# Spelt out, since a partial index is not chosen for a bound value.
MESSAGE_TYPE: ColumnElement[str] = literal_column("'message'")


def _neighbour(*, later: bool) -> ColumnElement[Any]:
    """Two seeks: SQLite answers a comparison of (time, id) by walking all that share the time."""
    other = items.alias().c
    nearest = select(other.id).where(other.room == _i.room, other.type == MESSAGE_TYPE).limit(1)
    if later:
        nearest = nearest.order_by(other.at_ms, other.id)
        tied = nearest.where(other.at_ms == _i.at_ms, other.id > _i.id)
        apart = nearest.where(other.at_ms > _i.at_ms, other.at_ms <= _i.at_ms + EPISODE_GAP_MS)
    else:
        nearest = nearest.order_by(other.at_ms.desc(), other.id.desc())
        tied = nearest.where(other.at_ms == _i.at_ms, other.id < _i.id)
        apart = nearest.where(other.at_ms < _i.at_ms, other.at_ms >= _i.at_ms - EPISODE_GAP_MS)
    either = func.coalesce(tied.scalar_subquery(), apart.scalar_subquery())
    return case((_i.type == MESSAGE_TYPE, either))


_IS_WANTED = and_(
    _i.id.in_(bindparam("ids", expanding=True)),
    _i.text != "",
    or_(_i.room != bindparam("chat_key"), _i.key.not_in(bindparam("known", expanding=True))),
)
_BY_ID = select(
    *(_i[name] for name in Candidate._fields[:-2]), _neighbour(later=False), _neighbour(later=True)
).where(_IS_WANTED)
_TEXTS = select(_i.id, _i.text).where(_IS_WANTED)
_MESSAGES = select(_i.id).where(_i.room == bindparam("chat_key"), _i.type == MESSAGE_TYPE)
_DURING = (
    _MESSAGES.where(_i.at_ms >= bindparam("start"), _i.at_ms < bindparam("end"))
    .order_by(_i.at_ms)
    .limit(bindparam("limit"))
)
_IN_GROUP = (
    select(_i.in_group).where(_i.room == bindparam("chat_key"), _i.type == MESSAGE_TYPE).limit(1)
)
_NAMES = (
    select(names.c.name, names.c.person)
    .where(names.c.room == bindparam("chat_key"))
    .limit(MAX_NAMES)
)


def by_id(
    tx: Tx, ids: Collection[int], chat_key: int = 0, known: Sequence[str] = ()
) -> list[Candidate]:
    """Reads items with their neighbours' ids, less the chat's items whose keys are `known`."""
    rows = tx.rows(_BY_ID, ids=list(ids), chat_key=chat_key, known=known) if ids else ()
    return list(map(Candidate._make, rows))


def texts(tx: Tx, ids: Sequence[int], chat_key: int, known: Sequence[str]) -> dict[int, str]:
    """Reads only the texts of what `by_id` would read."""
    return {row[0]: row[1] for row in tx.rows(_TEXTS, ids=ids, chat_key=chat_key, known=known)}


def during(tx: Tx, chat_key: int, spans: Sequence[Span], limit: int) -> list[int]:
    ids: list[int] = []
    for start, end in spans:
        found = tx.rows(_DURING, chat_key=chat_key, start=start, end=end, limit=limit - len(ids))
        ids += [id for (id,) in found]
    return ids


def is_group(tx: Tx, chat_key: int) -> bool:
    return bool(tx.scalar(_IN_GROUP, chat_key=chat_key))


def names_in(tx: Tx, chat_key: int) -> list[tuple[str, str]]:
    """Returns each name that was used in a chat, with its person."""
    return [(name, person) for name, person in tx.rows(_NAMES, chat_key=chat_key)]
