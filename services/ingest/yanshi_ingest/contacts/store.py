"""Stores and finds the names of people, groups and members."""

from collections.abc import Collection, Iterable, Sequence
from functools import cache
from typing import Any, TypeVar

from sqlalchemy import Select, bindparam, delete, func, literal_column, or_, select

from yanshi_contracts.ingest.contacts import MAX_NAME_CHARS, Contact, NamesLearnt
from yanshi_contracts.ingest.lookups import FindNames, FoundName, FoundNames
from yanshi_contracts.ingest.messages import ArchivedMessage
from yanshi_ingest.browsing.store import containing
from yanshi_ingest.tables import contacts, messages
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.repeats import folded
from yanshi_runtime.erasure.tombstones import Tombstones, hold_off_erasure

ITSELF = ""
"""The `chat` of a row that names a person or a group, not a member."""

_NAMES = select(contacts.c.chat, contacts.c.id, contacts.c.name).where(
    contacts.c.account == bindparam("account"),
    contacts.c.chat.in_(bindparam("chats", expanding=True)),
    contacts.c.id.in_(bindparam("people", expanding=True)),
    contacts.c.name != "",
)
_REMARKS = select(contacts.c.id, contacts.c.remark).where(
    contacts.c.account == bindparam("account"), contacts.c.chat == ITSELF, contacts.c.remark != ""
)
_REMARKS_OF = _REMARKS.where(contacts.c.id.in_(bindparam("people", expanding=True)))
_LAST_LINE = (
    select(messages.c.sender, messages.c.sender_name)
    .where(messages.c.account == bindparam("account"), messages.c.chat == bindparam("chat"))
    .where(~messages.c.from_me)
    .order_by(messages.c.at.desc())
    .limit(1)
)

MessageT = TypeVar("MessageT", bound=ArchivedMessage)


def names(
    tx: Tx, account: str, speakers: Collection[tuple[str, str]]
) -> dict[tuple[str, str], str]:
    """Returns what each person is called in that chat, or else anywhere."""
    chats, people = {ITSELF, *(chat for chat, _ in speakers)}, {id for _, id in speakers}
    rows = tx.rows(_NAMES, account=account, chats=list(chats), people=list(people))
    known = {(chat, id): name for chat, id, name in rows}
    return {key: known.get(key) or known.get((ITSELF, key[1]), "") for key in speakers}


def find(asked: FindNames, tx: Tx) -> FoundNames:
    """Returns these ids' names, and marks whoever has taken another's remark for one."""
    c, account = contacts.c, asked.account
    named = select(c.id, c.name, c.remark).filter_by(account=account, chat=ITSELF)
    found = {row.id: FoundName(**row._mapping) for row in tx.rows(named.where(c.id.in_(asked.ids)))}
    for id in set(asked.ids).difference(found):
        # A stranger's first line comes before the endpoint was asked for their name.
        last = tx.row(_LAST_LINE, account=account, chat=id)
        if last is not None and last.sender == id and last.sender_name:
            found[id] = FoundName(id=id, name=last.sender_name)
    if unremarked := [each for each in found.values() if not each.remark]:
        remarks = {_letters(remark) for _, remark in tx.rows(_REMARKS, account=account)}
        for each in unremarked:
            if _letters(each.name) in remarks:
                found[each.id] = each.model_copy(update={"is_namesake": True})
    return FoundNames(items=tuple(found.values()))


def _letters(name: str) -> str:
    """Returns a name less the case, marks and spaces by which a copy of it might differ."""
    return "".join(filter(str.isalnum, folded(name))) or name


def without_remarks(tx: Tx, heard: Sequence[MessageT]) -> list[MessageT]:
    """Returns the messages with the sender's own name wherever the owner's remark signed one.

    WeChat's notifications and most exports call a person by their remark.
    """
    signers: dict[str, set[str]] = {}
    for message in heard:
        if message.sender_name:
            signers.setdefault(message.account, set()).add(message.sender)
    remarked = {
        (account, id, remark)
        for account, people in signers.items()
        for id, remark in tx.rows(_REMARKS_OF, account=account, people=list(people))
    }

    @cache
    def own_name(account: str, chat: str, sender: str) -> str:
        return names(tx, account, [(chat, sender)])[chat, sender]

    def signed_by_sender(message: MessageT) -> MessageT:
        if (message.account, message.sender, message.sender_name) not in remarked:
            return message
        called = own_name(message.account, message.chat, message.sender)
        return message.model_copy(update={"sender_name": called})

    return list(map(signed_by_sender, heard))


def learn(tx: Tx, events: Sequence[NamesLearnt]) -> None:
    hold_off_erasure(tx)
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
