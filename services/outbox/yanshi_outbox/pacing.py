"""`pacing = "human"`: time to type each bubble, and one send at a time for an account."""

import random
from datetime import datetime, timedelta

from sqlalchemy import select, update

from yanshi_outbox.tables import lanes
from yanshi_runtime.database.transaction import AnyRow, Tx

_TYPING_S_PER_CHAR = 0.15
_MAX_TYPING_S = 6
_GAP_S = (2, 4)
"""Between an account's sends. GeWe advises 2 to 5 s between groups, and 40 a minute at most."""


def typing_time(text: str) -> timedelta:
    seconds = min(0.5 + _TYPING_S_PER_CHAR * len(text), _MAX_TYPING_S)
    return timedelta(seconds=seconds * random.uniform(0.8, 1.2))


def take_lane(tx: Tx, send: AnyRow, now: datetime, *, hold_for: timedelta) -> datetime | None:
    """None if this send now holds its account's lane; otherwise when to ask again."""
    tx.lock([send.account])
    lane = tx.row(select(lanes).where(lanes.c.account == send.account))
    if lane is None or lane.free_at <= now or lane.holder == send.id:
        tx.upsert(lanes, [{"account": send.account, "holder": send.id, "free_at": now + hold_for}])
        return None
    free_at: datetime = lane.free_at
    return free_at if lane.holder is None else now + timedelta(seconds=_GAP_S[0])


def leave_lane(tx: Tx, send: AnyRow, now: datetime) -> None:
    held = update(lanes).where(lanes.c.account == send.account, lanes.c.holder == send.id)
    tx.execute(held.values(holder=None, free_at=now + timedelta(seconds=random.uniform(*_GAP_S))))
