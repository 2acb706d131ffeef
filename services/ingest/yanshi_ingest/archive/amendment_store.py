"""What is learnt of a message after it was archived. An erased one stays blank."""

from collections.abc import Sequence

from sqlalchemy import bindparam, update

from yanshi_channels.decoding.decoded import Decoded
from yanshi_contracts.ingest.messages import HistoryArchived, Kind, MessageDescribed
from yanshi_contracts.outbox.media import MediaStored
from yanshi_ingest.archive.group_store import Groups
from yanshi_ingest.tables import messages
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.messaging.journal import Journal

_AMEND = update(messages).where(
    messages.c.account == bindparam("a"),
    messages.c.chat == bindparam("c"),
    messages.c.id == bindparam("i"),
    messages.c.erased_at.is_(None),
)


def add_media(tx: Tx, events: Sequence[MediaStored]) -> None:
    tx.execute(_AMEND, [{"a": e.account, "c": e.chat, "i": e.id, "media": e.media} for e in events])


def add_descriptions(
    journal: Journal, groups: Groups, tx: Tx, events: Sequence[MessageDescribed]
) -> None:
    """Stores the words for images and voice messages, and has memory index them."""
    for event in events:
        keys = {"a": event.account, "c": event.chat, "i": event.id}
        if event.text and (row := tx.row(_AMEND.returning(messages), **keys, text=event.text)):
            in_group = groups.has(tx, row.account, row.chat)
            place = {"in_group": in_group, "archived_at": event.archived_at}
            fields = {**row._mapping, "sources": row.sources or (), **place}
            journal.emit(tx, [HistoryArchived.model_validate(fields)])


def reread(tx: Tx, account: str, message: Decoded) -> None:
    """Gives a message that was archived as `other` the kind that a newer decoder finds."""
    read = message.model_dump(include={"kind", "text", "quotes", "sticker"})
    keys = {"a": account, "c": message.chat, "i": message.id}
    tx.execute(_AMEND.where(messages.c.kind == Kind.OTHER.value), keys | read)
