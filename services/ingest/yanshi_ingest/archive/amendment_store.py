"""What is learnt of a message after it was archived. An erased one stays blank."""

from collections.abc import Sequence

from sqlalchemy import bindparam, select, update

from yanshi_channels.decoding.decoded import Decoded
from yanshi_contracts.ingest.lookups import FindMedia, FoundMedia
from yanshi_contracts.ingest.messages import (
    HistoryArchived,
    Kind,
    MessageArchived,
    MessageDescribed,
)
from yanshi_contracts.outbox.media import MediaStored
from yanshi_ingest.archive.group_store import Groups
from yanshi_ingest.tables import MessageRow, messages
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
        if not event.text or (old := _stored(tx, event)) is None:
            continue
        text = event.applied_to(old.text)
        if row := tx.row(_AMEND.returning(messages), **keys, text=text):
            in_group = groups.has(tx, row.account, row.chat)
            place = {
                "in_group": in_group,
                "archived_at": event.archived_at,
                "edited": text != event.text,
            }
            fields = {**row._mapping, "sources": row.sources or (), **place}
            journal.emit(tx, [HistoryArchived.model_validate(fields)])


def edit(tx: Tx, message: MessageArchived) -> MessageRow | None:
    """Replaces a message's text. Returns its earlier row, or None if nothing has changed."""
    old = _stored(tx, message)
    if old is None or _reads_the_same(old, message):
        return None
    keys = {"a": message.account, "c": message.chat, "i": message.id}
    tx.execute(_AMEND, keys | {"text": message.text})
    return old


def _reads_the_same(old: MessageRow, new: MessageArchived) -> bool:
    """Whether an edit leaves the sender's words as they were, under any model's description."""
    if old.kind == Kind.TEXT or old.media is None:
        return old.text == new.text
    is_bare = " " not in new.text and "（" not in old.text
    return old.text == new.text or is_bare or old.text.startswith(f"{new.text}（")


def _stored(tx: Tx, of: MessageArchived | MessageDescribed) -> MessageRow | None:
    query = select(messages).filter_by(account=of.account, chat=of.chat, id=of.id, erased_at=None)
    return tx.row_as(MessageRow, query)


def reread(tx: Tx, account: str, message: Decoded) -> None:
    """Gives a message that was archived as `other` the kind that a newer decoder finds."""
    read = message.model_dump(include={"kind", "text", "quotes", "sticker"})
    keys = {"a": account, "c": message.chat, "i": message.id}
    tx.execute(_AMEND.where(messages.c.kind == Kind.OTHER.value), keys | read)


def find_media(asked: FindMedia, tx: Tx) -> FoundMedia:
    its = select(messages.c.media).filter_by(
        account=asked.account, chat=asked.chat, id=asked.message
    )
    return FoundMedia(media=tx.scalar(its))
