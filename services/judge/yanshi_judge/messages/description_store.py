"""The words for a picture or a voice message, which may come before or after its line."""

from collections.abc import Sequence

from sqlalchemy import delete, select, update

from yanshi_contracts.ingest.messages import MessageArchived, MessageDescribed
from yanshi_judge.chats.store import lock_chats
from yanshi_judge.tables import descriptions, lines, waiting
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import Tombstones


def add(tx: Tx, described: Sequence[MessageDescribed]) -> None:
    """Gives each line its words, or keeps them for it, and lets its window close."""
    tombstones = Tombstones.load(tx)
    lock_chats(tx, {(each.account, each.chat) for each in described})
    for each in described:
        if tombstones.covers(each.account, (each.sender, each.chat), each.archived_at):
            continue
        its = {"account": each.account, "chat": each.chat, "id": each.id}
        if not tx.count(lines, *(lines.c[name] == value for name, value in its.items())):
            tx.insert_new(descriptions, [each.model_dump(include=set(descriptions.c.keys()))])
        elif each.text is not None:
            readable = update(lines).filter_by(**its).where(lines.c.text.is_not(None))
            old = tx.scalar(select(lines.c.text).filter_by(**its)) or ""
            tx.execute(readable.values(text=each.applied_to(old)))
        tx.execute(update(waiting).filter_by(**its).values(held_until=None))


def applied(tx: Tx, message: MessageArchived, *, keeps_caption: bool) -> MessageArchived:
    """Returns the message with its description, if that came first."""
    its = delete(descriptions).filter_by(account=message.account, chat=message.chat, id=message.id)
    early = tx.row(its.returning(descriptions.c.text))
    if early is None:
        return message
    described = MessageDescribed(
        **vars(message) | {"text": early.text}, keeps_caption=keeps_caption
    )
    return message.model_copy(
        update={"text": described.applied_to(message.text), "describing": False}
    )
