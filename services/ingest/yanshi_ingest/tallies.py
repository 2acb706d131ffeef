"""What commands ask of the archive: who talked how much, and which chat has a name."""

from sqlalchemy import bindparam, case, func, or_, select

from yanshi_contracts.groups import CountTalk, FindChats, FoundChat, FoundChats, Talker, Tally
from yanshi_contracts.messages import Kind, Origin
from yanshi_ingest.contacts import ITSELF, names
from yanshi_ingest.tables import contacts, messages
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.node import Node

_MAX_TALKERS = 2000
_MAX_CHATS = 6
_NOT_TALK = (Kind.REVOKE, Kind.JOIN, Kind.LEAVE, Kind.SYSTEM, Kind.PAT)

_m = messages.c
_COUNTS = (
    select(
        _m.sender,
        func.count().label("messages"),
        func.count(case((_m.kind == Kind.STICKER.value, 1))).label("stickers"),
        func.max(case((_m.sender_name != "", _m.seq))).label("last_named"),
    )
    .where(_m.account == bindparam("account"), _m.chat == bindparam("chat"))
    .where(_m.at >= bindparam("since"), _m.at < bindparam("before"), _m.erased_at.is_(None))
    .where(or_(_m.origin == Origin.OTHER.value, _m.origin == Origin.OWNER.value))
    .where(*(_m.kind != kind.value for kind in _NOT_TALK))
    .group_by(_m.sender)
    .subquery()
)
_TALKERS = (
    select(_COUNTS.c.sender, _m.sender_name, _COUNTS.c.messages, _COUNTS.c.stickers)
    .select_from(_COUNTS.outerjoin(messages, _m.seq == _COUNTS.c.last_named))
    .order_by(_COUNTS.c.messages.desc())
    .limit(_MAX_TALKERS)
)


def serve(node: Node) -> None:
    node.bus.answer(CountTalk, lambda asked: node.database.read(lambda tx: _count(tx, asked)))
    node.bus.answer(FindChats, lambda asked: node.database.read(lambda tx: _find(tx, asked)))


def _count(tx: Tx, asked: CountTalk) -> Tally:
    rows = tx.rows(_TALKERS, **vars(asked))
    known = names(tx, asked.account, [(asked.chat, row.sender) for row in rows])
    talkers = (
        Talker(id=id, name=known[asked.chat, id] or name or "", messages=said, stickers=stickers)
        for id, name, said, stickers in rows
    )
    return Tally(talkers=tuple(talkers))


def _find(tx: Tx, asked: FindChats) -> FoundChats:
    c, name = contacts.c, asked.name
    named = select(c.account, c.id, c.name, c.remark).limit(_MAX_CHATS)
    named = named.where(c.account.in_(asked.accounts), c.chat == ITSELF).order_by(c.seq)
    by_id = select(_m.account, _m.chat.label("id"), _m.chat.label("name")).where(_m.chat == name)
    holding = (
        func.lower(each).contains(name.lower(), autoescape=True) for each in (c.name, c.remark)
    )
    rows = (
        tx.rows(named.where(or_(c.id == name, c.name == name, c.remark == name)))
        or [row for a in asked.accounts for row in tx.rows(by_id.where(_m.account == a).limit(1))]
        or tx.rows(named.where(or_(*holding)))
    )
    return FoundChats(items=tuple(FoundChat(**row._mapping) for row in rows))
