"""Stores which member is behind each name that an export has no id for."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import ColumnElement, delete, exists, func, select, update

from yanshi_contracts.ingest.contacts import Contact
from yanshi_contracts.ingest.history import NO_LIVE_CHAT, NOTICES, ONLY_A_NAME, ExportedName
from yanshi_ingest.contacts.store import ITSELF
from yanshi_ingest.tables import LinkRow, contacts, links, messages
from yanshi_runtime.database.transaction import Tx

_m, _c, _l = messages.c, contacts.c, links.c


def in_chat(tx: Tx, account: str, chat: str) -> Sequence[LinkRow]:
    return tx.rows_as(
        LinkRow, select(links).filter_by(account=account, chat=chat).order_by(_l.label)
    )


def linked_to(tx: Tx, account: str, person: str) -> list[str]:
    """Returns the ids of the person's names, under which other services may hold lines."""
    rows = tx.rows(select(_l.name).where(_l.account == account, _l.person == person))
    return [row.name for row in rows]


def members(tx: Tx, account: str, chat: str) -> list[Contact]:
    """Returns those with an id who are listed in a group or have spoken there, once a name."""
    tx.expect_slow()
    spoken = select(_m.sender, _m.sender_name).distinct().where(*_by_others(account, chat))
    found = [Contact(id=row.sender, name=row.sender_name) for row in tx.rows(spoken)]
    listed = tx.rows(select(contacts).where(_c.account == account, _c.chat.in_((chat, ITSELF))))
    ids = {row.id for row in listed if row.chat == chat} | {each.id for each in found}
    found += [
        Contact(id=row.id, name=row.name, remark=row.remark) for row in listed if row.id in ids
    ]
    return [each for each in found if each.id and not each.id.startswith(ONLY_A_NAME)]


def unlinked(tx: Tx, account: str, chat: str) -> list[ExportedName]:
    """Returns those who are known by name alone, the busiest first."""
    tx.expect_slow()
    spoken = tx.rows(
        select(_m.sender, func.max(_m.sender_name), func.count())
        .where(*_by_others(account, chat), _m.sender.startswith(ONLY_A_NAME))
        .group_by(_m.sender)
        .order_by(func.count().desc())
    )
    return [
        ExportedName(id=id, name=name, lines=count, suggested=None) for id, name, count in spoken
    ]


def name_of(tx: Tx, account: str, chat: str, sender: str) -> str | None:
    """Returns the name on a sender's lines in a chat, or None if there are none."""
    theirs = select(_m.sender_name).filter_by(account=account, chat=chat, sender=sender)
    name: str | None = tx.scalar(theirs.limit(1))
    return name


def is_known(tx: Tx, account: str, id: str) -> bool:
    """Whether a live chat or a contact has this id."""
    is_chat = exists().where(_m.account == account, _m.chat == id)
    is_contact = exists().where(_c.account == account, _c.id == id)
    return not id.startswith(NO_LIVE_CHAT) and bool(tx.scalar(select(is_chat | is_contact)))


def add(tx: Tx, link: LinkRow) -> int:
    """Stores a link, gives the name's lines to its person, and returns how many there were."""
    tx.upsert(links, [link.model_dump()])
    theirs = update(messages).filter_by(account=link.account, chat=link.chat, sender=link.name)
    return tx.execute(theirs.values(sender=link.person)).rowcount


def remove(tx: Tx, link: LinkRow) -> None:
    tx.execute(delete(links).filter_by(account=link.account, chat=link.chat, name=link.name))


def remove_unused(tx: Tx, account: str, chat: str) -> None:
    """Deletes the links of people who have no imported line left in a chat."""
    speakers = select(_m.sender).where(_m.account == account, _m.chat == chat, _m.imported)
    tx.execute(
        delete(links).filter_by(account=account, chat=chat).where(_l.person.not_in(speakers))
    )


def blank_lines(tx: Tx, account: str, chat: str, name: str, now: datetime) -> None:
    """Erases a name's lines in one chat, before a link hides them from the erasure of that name."""
    theirs = update(messages).where(_m.account == account, _m.chat == chat, _m.sender == name)
    tx.execute(theirs.values(text="", sender_name="", sticker=None, media=None, erased_at=now))


def _by_others(account: str, chat: str) -> tuple[ColumnElement[bool], ...]:
    is_talk = _m.kind.not_in([kind.value for kind in NOTICES])
    return _m.account == account, _m.chat == chat, _m.erased_at.is_(None), ~_m.from_me, is_talk
