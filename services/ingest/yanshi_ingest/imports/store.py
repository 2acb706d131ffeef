"""Stores imported lines in bulk, and reads the archive back in brief."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import (
    JSON,
    BigInteger,
    ColumnElement,
    Select,
    String,
    bindparam,
    case,
    cast,
    column,
    exists,
    extract,
    false,
    func,
    literal,
    or_,
    select,
    true,
)
from sqlalchemy.dialects import sqlite

from yanshi_contracts.ingest.history import MAX_SHOWN_TEXT_CHARS, ImportedLine, StoredLine
from yanshi_contracts.ingest.messages import Origin
from yanshi_ingest.archive import size_store
from yanshi_ingest.imports import announcement_store, record_store
from yanshi_ingest.imports.overlap import DRIFT_S, Stored
from yanshi_ingest.imports.record_store import is_held
from yanshi_ingest.tables import messages
from yanshi_runtime.database.transaction import Tx

_PLENTY = 5000
_m = messages.c
_SECONDS = cast(extract("epoch", _m.at), BigInteger)
_TEXT_START = func.substr(_m.text, 1, MAX_SHOWN_TEXT_CHARS)


def last_seq(tx: Tx) -> int:
    return int(tx.scalar(select(func.max(_m.seq))) or 0)


def has_history(tx: Tx, account: str) -> bool:
    some = select(_m.imported).where(_m.account == account).limit(_PLENTY).subquery()
    count, imported = tx.rows(select(func.count(), func.count().filter(some.c.imported)))[0]
    return bool(imported or count == _PLENTY)


def beside(
    tx: Tx,
    account: str,
    chat: str,
    lines: Sequence[ImportedLine],
    up_to_seq: int,
    held_by: int | None = None,
) -> list[Stored]:
    """Returns what the chat, or one import of it, had in the minutes of these lines."""
    minutes = {line[2] // 60 for line in lines}
    there = (
        _m.account == account,
        _m.chat == chat,
        _m.at >= moment(min(minutes) * 60 - DRIFT_S),
        _m.at < moment(max(minutes) * 60 + 60 + DRIFT_S),
        # Not bare, or SQLite may walk the whole chat by `seq` instead of by time.
        _m.seq + 0 <= up_to_seq,
        true() if held_by is None else is_held(held_by),
    )
    if not tx.scalar(select(exists().where(*there))):
        return []
    query = select(
        _m.seq,
        _m.id,
        _m.sender,
        _m.origin,
        _SECONDS,
        _m.kind,
        _TEXT_START,
        _m.erased_at.is_not(None),
        case((_m.imported, _m.sender_name), else_=""),
    ).where(*there, or_((_SECONDS // 60).in_(minutes), _m.from_me & ~_m.imported))
    return list(map(Stored._make, tx.rows(query.order_by(_m.at))))


def add(tx: Tx, account: str, chat: str, rows: str, held_by: int, now: datetime) -> int:
    """Inserts the new lines for an import to hold, and returns how many there were.

    `rows` is JSON: id, sender, name, origin, seconds, kind, text, quotes and sticker.
    The database unpacks it in one statement, which leaves the interpreter to live chat.
    """
    if tx.connection.dialect.name == "sqlite":
        cells = func.json_each(bindparam("rows")).table_valued(column("value", JSON))
        at: Any = func.datetime(cells.c.value[4].as_integer(), "unixepoch").concat(".000000")
        statement: Any = sqlite.insert(messages)
    else:
        from sqlalchemy.dialects import postgresql

        as_json = cast(bindparam("rows", type_=String), JSON)
        cells = func.json_array_elements(as_json).table_valued(column("value", JSON))
        at = func.to_timestamp(cells.c.value[4].as_float())
        statement = postgresql.insert(messages)

    def cell(place: int) -> ColumnElement[str]:
        return cells.c.value[place].as_string()  # type: ignore[no-any-return]

    values = {
        "account": literal(account),
        "chat": literal(chat),
        "id": cell(0),
        "sender": cell(1),
        "sender_name": cell(2),
        "origin": cell(3),
        "from_me": cell(3) == Origin.OWNER.value,
        "at": at,
        "kind": cell(5),
        "text": cell(6),
        "quotes": func.nullif(cell(7), ""),
        "sticker": func.nullif(cell(8), ""),
        "mentions_me": false(),
        "imported": true(),
    }
    before = last_seq(tx)
    # SQLite cannot parse ON CONFLICT after a SELECT that has no WHERE.
    statement = statement.from_select(list(values), select(*values.values()).where(true()))
    added = tx.execute(statement.on_conflict_do_nothing(), {"rows": rows}).rowcount
    size_store.note_change(tx, added)
    if added:
        announcement_store.add(tx, account, chat, before, last_seq(tx), now)
        inserted = (_m.account == account, _m.chat == chat, _m.seq > before, _m.imported)
        record_store.hold(tx, held_by, *inserted)
    return added


class LineFilter(NamedTuple):
    account: str
    chat: str | None
    since: int
    until: int
    held_by: int | None = None
    is_live: bool = False
    """Only the lines that no import holds."""


def brief(lines: LineFilter) -> Select[*tuple[Any, ...]]:
    """Returns the query for `StoredLine`s and their `seq`, less what was erased or revoked."""
    revokes = messages.alias("revokes").c
    is_revoked = exists().where(
        revokes.account == _m.account, revokes.chat == _m.chat, revokes.revokes == _m.id
    )
    query = select(
        *(_m.chat, _SECONDS, _m.sender, _m.sender_name, _m.origin, _m.kind, _TEXT_START),
        *(_m.sticker, _m.id, _m.seq),
    ).where(_m.account == lines.account, _m.erased_at.is_(None), ~is_revoked)
    if lines.held_by is not None:
        query = query.where(is_held(lines.held_by))
    return query.where(~is_held()) if lines.is_live else query


def in_order(
    tx: Tx, lines: LineFilter, after_seq: int, limit: int
) -> tuple[list[StoredLine], int | None]:
    """Returns a page of lines by chat and then time, and the `after_seq` of the next page."""
    in_period = (_m.at >= moment(lines.since)) & (_m.at < moment(lines.until))
    last = tx.row(select(_m.chat, _m.at).where(_m.seq == after_seq))
    if last is None:
        ranges = [in_period & (_m.chat == lines.chat) if lines.chat else in_period]
    else:
        # Separate seeks: comparing `(at, seq)` would walk all the lines that share the time.
        ranges = [
            (_m.chat == last.chat) & (_m.at == last.at) & (_m.seq > after_seq),
            (_m.chat == last.chat) & (_m.at > last.at) & (_m.at < moment(lines.until)),
        ]
        if not lines.chat:
            ranges.append((_m.chat > last.chat) & in_period)
    query = brief(lines).order_by(_m.chat, _m.at, _m.seq)
    rows: list[Any] = []
    for condition in ranges:
        rows += tx.rows(query.where(condition).limit(limit - len(rows)))
    return [row[:-1] for row in rows], rows[-1].seq if len(rows) == limit else None


def moment(seconds: int) -> datetime:
    return datetime.fromtimestamp(max(seconds, 0), UTC)
