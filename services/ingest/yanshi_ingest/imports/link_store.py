"""The names in a text export, and the members whom the owner says they are."""

from datetime import datetime

from sqlalchemy import func, select, update

from yanshi_contracts.ingest.history import ONLY_A_NAME, ExportedName
from yanshi_ingest.contacts.store import ITSELF
from yanshi_ingest.tables import contacts, links, messages
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import BadInput, NotFound

_m, _c, _l = messages.c, contacts.c, links.c


def lock_of(account: str, chat: str) -> str:
    return f"names {account} {chat}"


def linked(tx: Tx, account: str, chat: str) -> dict[str, str]:
    rows = tx.rows(select(_l.name, _l.person).where(_l.account == account, _l.chat == chat))
    return {row.name: row.person for row in rows}


def linked_to(tx: Tx, account: str, person: str) -> list[str]:
    """Other services may hold lines under these ids, so they are erased with the person."""
    rows = tx.rows(select(_l.name).where(_l.account == account, _l.person == person))
    return [name for (name,) in rows]


def unlinked(tx: Tx, account: str, chat: str) -> list[ExportedName]:
    tx.expect_slow()
    spoken = tx.rows(
        select(_m.sender, _m.sender_name, func.count())
        .where(_m.account == account, _m.chat == chat, _m.erased_at.is_(None), ~_m.from_me)
        .group_by(_m.sender, _m.sender_name)
        .order_by(func.count().desc())
    )
    listed = tx.rows(select(contacts).where(_c.account == account, _c.chat.in_((chat, ITSELF))))
    members = {row.id for row in listed if row.chat == chat} | {row.sender for row in spoken}
    called = [(id, name) for id, name, _ in spoken]
    called += [(row.id, name) for row in listed for name in (row.name, row.remark)]
    bearers: dict[str, set[str]] = {}
    for id, name in called:
        if id in members and not id.startswith(ONLY_A_NAME):
            bearers.setdefault(name, set()).add(id)
    return [
        ExportedName(id=id, name=name, lines=count, suggested=_only(bearers.get(name, set())))
        for id, name, count in spoken
        if id.startswith(ONLY_A_NAME)
    ]


def link(tx: Tx, account: str, chat: str, name: str, person: str) -> None:
    tx.lock([lock_of(account, chat)])
    if not name.startswith(ONLY_A_NAME) or person.startswith(ONLY_A_NAME):
        raise BadInput(f"A link goes from an id that starts with {ONLY_A_NAME} to a WeChat id.")
    if (earlier := linked(tx, account, chat).get(name)) not in (None, person):
        raise BadInput(
            f"That name is linked to {earlier} already. To change that, undo the import."
        )
    theirs = update(messages).where(_m.account == account, _m.chat == chat, _m.sender == name)
    if not tx.execute(theirs.values(sender=person)).rowcount and earlier is None:
        raise NotFound(f"Nobody has the id {name!r} in that chat.")
    tx.insert_new(links, [{"account": account, "chat": chat, "name": name, "person": person}])


def blank_lines(tx: Tx, account: str, chat: str, name: str, now: datetime) -> None:
    """Erases a name's lines in one chat, before a link hides them from the erasure of that name."""
    theirs = update(messages).where(_m.account == account, _m.chat == chat, _m.sender == name)
    tx.execute(theirs.values(text="", sender_name="", sticker=None, media=None, erased_at=now))


def _only(ids: set[str]) -> str | None:
    return next(iter(ids)) if len(ids) == 1 else None
