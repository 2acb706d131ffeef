"""Inserts messages into the archive, and marks the account's own sends among them."""

from collections.abc import Iterable, Sequence

from sqlalchemy import bindparam, update

from yanshi_contracts.ingest.messages import ArchivedMessage, Message, Origin
from yanshi_ingest.archive import size_store
from yanshi_ingest.tables import messages
from yanshi_runtime.database.transaction import Tx

_COLUMNS = ("account", *Message.model_fields)
_SET_ORIGIN = (
    update(messages)
    .where(messages.c.account == bindparam("a"), messages.c.chat == bindparam("c"))
    .where(messages.c.id == bindparam("i"), messages.c.from_me)
)


def insert_new(tx: Tx, batch: Iterable[ArchivedMessage]) -> set[tuple[str, ...]]:
    """Stores the messages that are new, and returns the account, chat and id of each."""
    rows = [
        {name: fields[name] for name in _COLUMNS} | {"sources": fields["sources"] or None}
        for fields in map(vars, batch)
    ]
    new = set(map(tuple, tx.insert_new(messages, rows, "account", "chat", "id")))
    size_store.note_change(tx, len(new))
    return new


def set_origin(tx: Tx, message: ArchivedMessage, origin: Origin, sources: Sequence[str]) -> None:
    """Corrects a stored line of the account's, once it is known to be the echo of a send."""
    keys = {"a": message.account, "c": message.chat, "i": message.id}
    tx.execute(_SET_ORIGIN, keys | {"origin": origin, "sources": sources})
