"""Notes, to-dos and events in SQL."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Select, delete, or_, select

from yanshi_contracts.judge.turns import TurnGranted
from yanshi_responder.tables import EntryRow, entries
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import Tombstones

MAX_PER_CHAT = 2000

_e = entries.c


@dataclass(frozen=True)
class NewEntry:
    kind: str
    text: str
    starts_at: datetime | None = None
    ends_at: datetime | None = None


def add(turn: TurnGranted, now: datetime, entry: NewEntry, tx: Tx) -> int | None:
    """Returns the new entry's number, or None if the chat is full or its people are erased."""
    is_erased = Tombstones.load(tx).covers_any(turn.account, turn.people, chat=turn.chat)
    here = (_e.account == turn.account, _e.chat == turn.chat)
    if is_erased or tx.count(entries, *here, _is_current(now)) >= MAX_PER_CHAT:
        return None
    row = {"account": turn.account, "chat": turn.chat, "people": list(turn.answers), "at": now}
    [(number,)] = tx.insert_new(entries, [row | asdict(entry)], "seq")
    return int(number)


def remove(turn: TurnGranted, kinds: Collection[str], number: int, tx: Tx) -> bool:
    own = delete(entries).filter_by(account=turn.account, chat=turn.chat, seq=number)
    return tx.execute(own.where(_e.kind.in_(kinds))).rowcount == 1


def of_chat(account: str, chat: str) -> Select[*tuple[Any, ...]]:
    return select(entries, _e.seq.label("number")).where(_e.account == account, _e.chat == chat)


def current(
    account: str, chat: str, kinds: Collection[str], now: datetime, tx: Tx
) -> Sequence[EntryRow]:
    """Returns the entries that have not ended: the soonest event first, and the newest note."""
    wanted = of_chat(account, chat).where(_e.kind.in_(kinds), _is_current(now))
    return tx.rows_as(EntryRow, wanted.order_by(_e.starts_at, _e.seq.desc()))


def _is_current(now: datetime) -> ColumnElement[bool]:
    return or_(_e.ends_at.is_(None), _e.ends_at > now)
