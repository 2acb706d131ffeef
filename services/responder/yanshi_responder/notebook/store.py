"""Notes, to-dos and events in SQL."""

from collections.abc import Collection
from datetime import datetime
from typing import Any

from sqlalchemy import Select, delete, or_, select

from yanshi_contracts.judge.turns import TurnGranted
from yanshi_responder.tables import entries
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import Tombstones

MAX_PER_CHAT = 2000

_e = entries.c


def add(turn: TurnGranted, now: datetime, values: dict[str, Any], tx: Tx) -> int | None:
    is_erased = Tombstones.load(tx).covers_any(turn.account, turn.people, chat=turn.chat)
    here = (_e.account == turn.account, _e.chat == turn.chat)
    if is_erased or tx.count(entries, *here, _is_current(now)) >= MAX_PER_CHAT:
        return None
    row = {"account": turn.account, "chat": turn.chat, "people": list(turn.answers), "at": now}
    [(number,)] = tx.insert_new(entries, [row | values], "seq")
    return int(number)


def remove(turn: TurnGranted, kinds: Collection[str], number: int, tx: Tx) -> bool:
    own = delete(entries).filter_by(account=turn.account, chat=turn.chat, seq=number)
    return tx.execute(own.where(_e.kind.in_(kinds))).rowcount == 1


def of_chat(account: str, chat: str) -> Select[*tuple[Any, ...]]:
    return select(entries, _e.seq.label("number")).where(_e.account == account, _e.chat == chat)


def current(
    account: str, chat: str, kinds: Collection[str], now: datetime
) -> Select[*tuple[Any, ...]]:
    """The soonest event first, and the newest note."""
    wanted = of_chat(account, chat).where(_e.kind.in_(kinds), _is_current(now))
    return wanted.order_by(_e.starts_at, _e.seq.desc())


def _is_current(now: datetime) -> Any:
    return or_(_e.ends_at.is_(None), _e.ends_at > now)
