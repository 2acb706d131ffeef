"""SQL that the ways of reading the archive share."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import (
    JSON,
    ColumnElement,
    Select,
    String,
    cast,
    column,
    exists,
    func,
    literal,
    select,
)

from yanshi_contracts.ingest.messages import ListedMessage
from yanshi_ingest.tables import messages
from yanshi_runtime.database.transaction import Tx, dump_json

_FEW_MESSAGES = 5000

_revokes = messages.alias("revokes")
_IS_REVOKED = exists().where(
    _revokes.c.account == messages.c.account,
    _revokes.c.chat == messages.c.chat,
    _revokes.c.revokes == messages.c.id,
)

SHOWN: Select[*tuple[Any, ...]] = select(messages, _IS_REVOKED.label("revoked")).where(
    messages.c.erased_at.is_(None)
)


def is_small(tx: Tx, account: str) -> bool:
    """Whether sorting all of its messages is quicker than walking past the other accounts'."""
    own = select(messages.c.account).where(messages.c.account == account)
    return tx.scalar(own.offset(_FEW_MESSAGES).limit(1)) is None


def in_scope(tx: Tx, account: str, chat: str | None) -> list[ColumnElement[bool]]:
    """Returns the conditions for a query in `seq` order, which no index has for an account."""
    if chat:
        return [messages.c.account == account, messages.c.chat == chat]
    # Not bare, or SQLite takes the account's index and sorts every row, for each page.
    return [(messages.c.account if is_small(tx, account) else messages.c.account + "") == account]


def listing(tx: Tx, account: str, chat: str | None, ids: Sequence[str]) -> Select[*tuple[Any, ...]]:
    """Returns the query for an account's messages, a chat's, or those of a chat with these ids."""
    if not ids:
        return SHOWN.where(*in_scope(tx, account, chat))
    named = select(messages.c.seq).filter_by(account=account, chat=chat)
    return SHOWN.where(messages.c.seq.in_(named.where(messages.c.id.in_(ids)).correlate(None)))


def listed(tx: Tx, query: Select[*tuple[Any, ...]]) -> list[ListedMessage]:
    """Runs a query that narrows `SHOWN`."""
    return [ListedMessage(**row._mapping) for row in tx.rows(query)]


def each_of(tx: Tx, values: Sequence[str]) -> ColumnElement[str]:
    """Returns a column with a row for each value, for a subquery to seek by."""
    as_json = literal(dump_json(values), String)
    if tx.connection.dialect.name == "sqlite":
        rows = func.json_each(as_json)
    else:
        rows = func.json_array_elements_text(cast(as_json, JSON))
    return rows.table_valued(column("value", String)).c.value


def containing(tx: Tx, text: ColumnElement[str], word: str) -> ColumnElement[bool]:
    """Returns the condition that `text` contains `word`, in either case."""
    is_sqlite = tx.connection.dialect.name == "sqlite"
    if word.lower() == word.upper():
        if is_sqlite:
            return func.instr(text, word) > 0
        return text.contains(word, autoescape=True)
    # SQLite's LIKE ignores the case of ASCII by itself.
    return (text.contains if is_sqlite else text.icontains)(word, autoescape=True)
