"""Notices that name a person, such as that of their joining a group. Nobody is their sender."""

import re
from typing import NamedTuple

from sqlalchemy import select, union

from yanshi_contracts.ingest.messages import Kind
from yanshi_ingest.tables import contacts, messages
from yanshi_runtime.database.transaction import Tx

_NOTICES = [kind.value for kind in (Kind.SYSTEM, Kind.JOIN, Kind.LEAVE, Kind.PAT, Kind.REVOKE)]
_m, _c = messages.c, contacts.c


class Notice(NamedTuple):
    chat: str
    id: str
    is_live_and_unsigned: bool
    """A turn may have read it, and cannot have known from its sender whom it is about."""


def naming(tx: Tx, account: str, ids: list[str]) -> list[Notice]:
    """Returns each notice that holds one of these ids, or a name of theirs."""
    tx.expect_slow()
    names_in_use = union(
        select(_m.sender, _m.sender_name).where(_m.account == account),
        select(_c.id, _c.name).where(_c.account == account),
        select(_c.id, _c.remark).where(_c.account == account),
    )
    everyone = [(id, name) for id, name in tx.rows(names_in_use) if name]
    theirs = {*ids, *(name for id, name in everyone if id in ids)}
    # 小王 is not meant where 小王子 is.
    longer = {name for _, name in everyone if any(own in name for own in theirs)} - theirs
    names = sorted(theirs | longer, key=len, reverse=True)
    pattern = re.compile("|".join(map(_as_whole_name, names)))
    notices = select(_m.chat, _m.id, _m.text, _m.sender, _m.imported).where(
        _m.account == account, _m.kind.in_(_NOTICES), _m.erased_at.is_(None)
    )
    return [
        Notice(notice.chat, notice.id, not notice.imported and notice.sender not in ids)
        for notice in tx.rows(notices)
        if not theirs.isdisjoint(pattern.findall(notice.text.partition("] ")[2] or notice.text))
    ]


def _as_whole_name(name: str) -> str:
    if name.isascii():
        return rf"(?<![A-Za-z0-9]){re.escape(name)}(?![A-Za-z0-9])"
    # A single character is a name only where the notice sets it in quotes.
    return re.escape(name) if len(name) > 1 else rf'(?<=["“]){re.escape(name)}(?=["”])'
