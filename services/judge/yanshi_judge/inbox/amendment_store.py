"""Changes to open items that come from outside the inbox: a group's new id, a person's erasure."""

from sqlalchemy import select, update

from yanshi_contracts.common.erasure import WordsWithdrawn
from yanshi_contracts.judge.owner.inbox import ItemKind
from yanshi_judge.chats.store import ChatKey, place
from yanshi_judge.inbox.store import IS_OPEN
from yanshi_judge.tables import InboxItemRow, drafts, inbox_items, lines
from yanshi_runtime.database.tables import json_contains
from yanshi_runtime.database.transaction import Tx

_i = inbox_items.c
_OPEN = select(inbox_items).where(IS_OPEN)
_TOLD_BY_PEOPLE = (ItemKind.QUESTION.value, ItemKind.URGENT.value)


def move(tx: Tx, old: ChatKey, new: ChatKey) -> None:
    """Gives a group's open items, with their lines and drafts, to its new id."""
    for item in tx.rows_as(InboxItemRow, _OPEN.filter_by(**place(old))):
        its_lines = update(lines).filter_by(**place(old)).where(lines.c.id.in_(item.messages))
        tx.execute(its_lines.values(chat=new[1]))
        tx.execute(update(drafts).filter_by(seq=item.seq).values(chat=new[1]))
        tx.execute(update(inbox_items).filter_by(seq=item.seq).values(chat=new[1]))


def leave_out_person(tx: Tx, act: WordsWithdrawn) -> None:
    """Takes a person out of each matter that others raised too, so that it outlasts their words."""
    theirs = _OPEN.where(
        _i.account == act.account,
        _i.kind.in_(_TOLD_BY_PEOPLE),
        json_contains(_i.people, act.person),
    )
    for item in tx.rows_as(InboxItemRow, theirs.filter_by(chat=act.chat) if act.chat else theirs):
        by_others = select(lines.c.id).filter_by(account=item.account, chat=item.chat)
        by_others = by_others.where(lines.c.id.in_(item.messages), lines.c.sender != act.person)
        if kept := {id for (id,) in tx.rows(by_others)}:
            tx.execute(
                update(inbox_items)
                .filter_by(seq=item.seq)
                .values(
                    messages=[id for id in item.messages if id in kept],
                    people=[person for person in item.people if person != act.person],
                    detail=None,
                    version=_i.version + 1,
                )
            )
