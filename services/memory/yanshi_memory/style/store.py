"""Reads the owner's own lines. What the twin said is never among them."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import bindparam, func, literal_column, select

from yanshi_memory.recall.example_store import LINE_COLUMNS, StoredLine
from yanshi_memory.recall.store import MESSAGE_TYPE
from yanshi_memory.tables import chats, items
from yanshi_runtime.database.transaction import Tx

MAX_OWN_LINES = 200

_i, _own = items.c, items.alias("own").c
# Spelt as the partial index has it.
_IS_OWN = _own.origin == literal_column("'owner'")
_BEFORE = _own.at_ms < bindparam("before_ms")
_LATEST = (
    select(_own.id, _own.room, _own.at_ms)
    .where(_own.room == bindparam("chat_key"), _BEFORE, _IS_OWN, _own.type != "memory")
    .order_by(_own.at_ms.desc())
    .limit(MAX_OWN_LINES)
    .subquery()
)
_BACKWARDS = (
    select(_i.id)
    .where(_i.room == _LATEST.c.room, _i.type == MESSAGE_TYPE)
    .order_by(_i.at_ms.desc(), _i.id.desc())
    .limit(1)
)
# Two seeks: SQLite answers a comparison of (time, id) by walking all that share the time.
_PREVIOUS = func.coalesce(
    _BACKWARDS.where(_i.at_ms == _LATEST.c.at_ms, _i.id < _LATEST.c.id).scalar_subquery(),
    _BACKWARDS.where(_i.at_ms < _LATEST.c.at_ms).scalar_subquery(),
)
_PLACES = select(_LATEST.c.id, _PREVIOUS.label("previous")).order_by(_LATEST.c.at_ms, _LATEST.c.id)
_CHECKSUM = select(func.sum(_LATEST.c.id))
_BY_ID = select(*LINE_COLUMNS).where(_i.id.in_(bindparam("ids", expanding=True)), _i.text != "")
_LAST_OWN_LINE = (
    select(_own.at_ms, _own.in_group)
    .where(_own.room == chats.c.id, _BEFORE, _IS_OWN, _own.type != "memory")
    .order_by(_own.at_ms.desc())
    .limit(1)
)
_LAST_AT = _LAST_OWN_LINE.with_only_columns(_own.at_ms).scalar_subquery()
_IN_GROUP = _LAST_OWN_LINE.with_only_columns(_own.in_group).scalar_subquery()
_CHATS_TYPED_IN = (
    select(chats.c.id, chats.c.chat, chats.c.circle, _IN_GROUP.label("in_group"))
    .where(chats.c.account == bindparam("account"), _LAST_AT.is_not(None))
    .order_by(_LAST_AT.desc())
)


class Stretch(NamedTuple):
    """A chat, up to a moment."""

    chat_key: int
    before_ms: int


class OwnPlace:
    id: int
    previous: int | None
    """The message just before it, whoever sent that."""


class ChatTypedIn:
    id: int
    chat: str
    circle: str | None
    in_group: bool


def checksum_of_own_lines(tx: Tx, stretch: Stretch) -> int:
    """Returns a number that changes when the owner's latest lines do, and 0 if there are none."""
    return int(tx.scalar(_CHECKSUM, **stretch._asdict()) or 0)


def own_places(tx: Tx, stretch: Stretch) -> Sequence[OwnPlace]:
    """Returns the owner's latest lines, oldest first."""
    return tx.rows_as(OwnPlace, _PLACES, **stretch._asdict())


def lines_by_id(tx: Tx, ids: Collection[int]) -> dict[int, StoredLine]:
    """Returns these lines, less any that were revoked or erased."""
    return {line.id: line for line in tx.rows_as(StoredLine, _BY_ID, ids=list(ids))}


def chats_typed_in(tx: Tx, account: str, before_ms: int) -> Sequence[ChatTypedIn]:
    """Returns the chats that have a line of the owner's, the most recent first."""
    tx.expect_slow()
    return tx.rows_as(ChatTypedIn, _CHATS_TYPED_IN, account=account, before_ms=before_ms)
