"""SQL that the ways of reading the archive share."""

from collections.abc import Iterable, Sequence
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
from yanshi_runtime.database.transaction import AnyRow, Tx, dump_json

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
    """For a query in the order of `seq`, which no index has for a whole account."""
    if chat:
        return [messages.c.account == account, messages.c.chat == chat]
    # Not bare, or SQLite takes the account's index and sorts every row, for each page.
    return [(messages.c.account if is_small(tx, account) else messages.c.account + "") == account]


def listed(rows: Iterable[AnyRow]) -> list[ListedMessage]:
    return [ListedMessage(**row._mapping) for row in rows]


def each_of(tx: Tx, values: Sequence[str]) -> ColumnElement[str]:
    """A column with a row for each value, against which a subquery seeks once for each."""
    given = literal(dump_json(values), String)
    if tx.connection.dialect.name == "sqlite":
        rows = func.json_each(given)
    else:
        rows = func.json_array_elements_text(cast(given, JSON))
    return rows.table_valued(column("value", String)).c.value


def holding(tx: Tx, text: ColumnElement[str], word: str) -> ColumnElement[bool]:
    """Case is ignored, which costs more, only where the word has any."""
    is_sqlite = tx.connection.dialect.name == "sqlite"
    if word.lower() == word.upper():
        if is_sqlite:
            return func.instr(text, word) > 0
        return text.contains(word, autoescape=True)
    # SQLite's LIKE ignores the case of ASCII by itself.
    return (text.contains if is_sqlite else text.icontains)(word, autoescape=True)
