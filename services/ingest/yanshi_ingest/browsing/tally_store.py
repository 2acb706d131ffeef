"""What commands ask of the archive: who talked how much, and which chat has a name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial
from typing import NamedTuple

from sqlalchemy import bindparam, case, func, or_, select

from yanshi_contracts.ingest.lookups import (
    CountTalk,
    FindChats,
    FoundChat,
    FoundChats,
    Talker,
    Tally,
)
from yanshi_contracts.ingest.messages import Kind, Origin
from yanshi_ingest.contacts.store import ITSELF, names
from yanshi_ingest.tables import contacts, messages
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import Tombstones

_MAX_TALKERS = 2000
_MAX_CHATS = 6
_MAX_ADDED = 2000
_KEPT_FOR = timedelta(hours=1)
_NOT_TALK = (Kind.REVOKE, Kind.JOIN, Kind.LEAVE, Kind.SYSTEM, Kind.PAT)

_m = messages.c
_IN_CHAT = (_m.account == bindparam("account"), _m.chat == bindparam("chat"))
_COUNTS = (
    select(
        _m.sender,
        func.count().label("messages"),
        func.count(case((_m.kind == Kind.STICKER.value, 1))).label("stickers"),
        func.max(case((_m.sender_name != "", _m.seq))).label("last_named"),
    )
    .where(*_IN_CHAT)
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
_NEWEST = select(func.coalesce(func.max(_m.seq), 0)).where(*_IN_CHAT)
_ADDED = (
    select(_m.at).where(*_IN_CHAT, _m.seq > bindparam("after")).order_by(_m.seq).limit(_MAX_ADDED)
)


class _TalkerRow(NamedTuple):
    sender: str
    sender_name: str | None
    messages: int
    stickers: int


@dataclass(frozen=True)
class _Counted:
    rows: Sequence[_TalkerRow]
    at: datetime
    newest: int
    erasures: Mapping[tuple[str, str], datetime]


class Tallies:
    """Answers the judge's look-ups. A count is kept until something changes it."""

    def __init__(self, database: Database, clock: Clock) -> None:
        self._database = database
        self._clock = clock
        self._kept: dict[CountTalk, _Counted] = {}

    async def count(self, asked: CountTalk) -> Tally:
        now = self._clock.now()
        self._kept = {k: each for k, each in self._kept.items() if now - each.at < _KEPT_FOR}
        work = partial(_count, asked, self._kept.get(asked), now)
        tally, self._kept[asked] = await self._database.read(work)
        return tally

    async def find(self, asked: FindChats) -> FoundChats:
        return await self._database.read(partial(_find, asked))


def _count(
    asked: CountTalk, kept: _Counted | None, now: datetime, tx: Tx
) -> tuple[Tally, _Counted]:
    erasures, chat = Tombstones.load(tx).erased_at, {"account": asked.account, "chat": asked.chat}
    newest = tx.scalar(_NEWEST, **chat)
    added = tx.rows(_ADDED, **chat, after=kept.newest) if kept else ()
    is_changed = len(added) == _MAX_ADDED or any(row.at < asked.before for row in added)
    if kept is None or is_changed or kept.erasures != erasures:
        tx.expect_slow()
        kept = _Counted(tx.rows_as(_TalkerRow, _TALKERS, **vars(asked)), now, newest, erasures)
    rows = kept.rows
    known = names(tx, asked.account, [(asked.chat, row.sender) for row in rows])
    talkers = (
        Talker(
            id=row.sender,
            name=known[asked.chat, row.sender] or row.sender_name or "",
            messages=row.messages,
            stickers=row.stickers,
        )
        for row in rows
    )
    return Tally(talkers=tuple(talkers)), replace(kept, newest=newest)


def _find(asked: FindChats, tx: Tx) -> FoundChats:
    c, name = contacts.c, asked.name
    named = select(c.account, c.id, c.name, c.remark).limit(_MAX_CHATS)
    named = named.where(c.account.in_(asked.accounts), c.chat == ITSELF).order_by(c.seq)
    by_id = select(_m.account, _m.chat.label("id"), _m.chat.label("name")).where(_m.chat == name)
    containing = (
        func.lower(each).contains(name.lower(), autoescape=True) for each in (c.name, c.remark)
    )
    rows = (
        # An id or the owner's remark comes first, since a stranger can take any nickname.
        tx.rows(named.where(or_(c.id == name, c.remark == name)))
        or [row for a in asked.accounts for row in tx.rows(by_id.where(_m.account == a).limit(1))]
        or tx.rows(named.where(c.name == name))
        or tx.rows(named.where(or_(*containing)))
    )
    return FoundChats(items=tuple(FoundChat(**row._mapping) for row in rows))
