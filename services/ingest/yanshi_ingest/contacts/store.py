"""Stores and finds the names of people, groups and members."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from sqlalchemy import Select, bindparam, delete, func, literal_column, or_, select

from yanshi_contracts.ingest.contacts import MAX_NAME_CHARS, Contact, NamesLearnt
from yanshi_contracts.ingest.lookups import FindNames, FoundNames
from yanshi_ingest.browsing.store import containing
from yanshi_ingest.tables import contacts
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import Tombstones

ITSELF = ""
"""The `chat` of a row that names a person or a group, not a member."""

_NAMES = select(contacts.c.chat, contacts.c.id, contacts.c.name).where(
    contacts.c.account == bindparam("account"),
    contacts.c.chat.in_(bindparam("chats", expanding=True)),
    contacts.c.id.in_(bindparam("people", expanding=True)),
    contacts.c.name != "",
)


def names(
    tx: Tx, account: str, speakers: Collection[tuple[str, str]]
) -> dict[tuple[str, str], str]:
    """Returns what each person is called in that chat, or else anywhere."""
    chats, people = {ITSELF, *(chat for chat, _ in speakers)}, {id for _, id in speakers}
    rows = tx.rows(_NAMES, account=account, chats=list(chats), people=list(people))
    known = {(chat, id): name for chat, id, name in rows}
    return {key: known.get(key) or known.get((ITSELF, key[1]), "") for key in speakers}


def find(asked: FindNames, tx: Tx) -> FoundNames:
    c = contacts.c
    named = select(c.id, c.name, c.remark).filter_by(account=asked.account, chat=ITSELF)
    rows = tx.rows(named.where(c.id.in_(asked.ids)))
    return FoundNames(items=tuple(Contact(**row._mapping) for row in rows))


def learn(tx: Tx, events: Sequence[NamesLearnt]) -> None:
    Tombstones.load(tx)
    for event in events:
        name(tx, event.account, event.chat)
        if event.members:
            _replace(tx, event.account, event.chat.id, event.members)


def name(tx: Tx, account: str, contact: Contact) -> None:
    if contact.name:
        _replace(tx, account, ITSELF, [contact], only=contact.id)


def _replace(
    tx: Tx, account: str, chat: str, named: Iterable[Contact], *, only: str | None = None
) -> None:
    # A name has no date, so that of someone who was erased is never kept again.
    erased = Tombstones.load(tx).erased_at
    rows = [
        {"account": account, "chat": chat}
        | {key: value[:MAX_NAME_CHARS] for key, value in vars(each).items()}
        for each in named
        if (account, each.id) not in erased
    ]
    here = delete(contacts).where(contacts.c.account == account, contacts.c.chat == chat)
    tx.execute(here if only is None else here.where(contacts.c.id == only))
    tx.insert_new(contacts, rows)


def listing(tx: Tx, account: str, chat: str, word: str) -> Select[*tuple[Any, ...]]:
    """Returns the query for a chat's members, or for the contacts that `word` finds."""
    c = contacts.c
    if not word:
        return select(contacts).filter_by(account=account, chat=chat)
    tx.expect_slow()
    # Not bare: reading the table through is quicker than by way of an index.
    where = [c.account == account, c.chat == chat] if chat else [c.account + "" == account]
    called = or_(*(containing(tx, each, word) for each in (c.name, c.remark, c.id)))
    firsts = (
        select(func.min(c.seq)).where(called, *where).group_by(c.id.concat(literal_column("''")))
    )
    return select(contacts).where(c.seq.in_(firsts))


def name_if_unnamed(tx: Tx, account: str, contact: Contact) -> None:
    tx.insert_new(contacts, [{"account": account, "chat": ITSELF, **vars(contact)}])
