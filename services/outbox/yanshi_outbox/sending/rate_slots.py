"""Each account has a lane for each kind of call, which says when the next may be made."""

import random
from datetime import datetime, timedelta
from enum import StrEnum

from sqlalchemy import select

from yanshi_outbox.tables import lanes
from yanshi_runtime.database.transaction import AnyRow, Tx


class Lane(StrEnum):
    SENDS = "sends"
    DOWNLOADS = "downloads"
    LOOK_UPS = "look_ups"


_GAPS_S = {Lane.SENDS: (2, 5), Lane.DOWNLOADS: (4, 10), Lane.LOOK_UPS: (5, 15)}
"""GeWe advises 2 to 5 s between groups, and 3 to 10 s between downloads."""


def gap(lane: Lane) -> timedelta:
    return timedelta(seconds=random.uniform(*_GAPS_S[lane]))


def longest_gap(lane: Lane) -> timedelta:
    return timedelta(seconds=_GAPS_S[lane][1])


def look_at(tx: Tx, account: str, lane: Lane) -> AnyRow | None:
    """No other replica changes the account's lanes before this transaction ends."""
    tx.lock([account])
    return tx.row(select(lanes).where(lanes.c.account == account, lanes.c.lane == lane.value))


def next_free(tx: Tx, account: str, lane: Lane, now: datetime, longest: timedelta) -> datetime:
    """When the lane opens. One closed past `longest` was closed before the clock stepped back."""
    row = look_at(tx, account, lane)
    return now if row is None or row.free_at > now + longest else max(now, row.free_at)


def close(tx: Tx, account: str, lane: Lane, until: datetime, holder: str | None = None) -> None:
    tx.upsert(lanes, [{"account": account, "lane": lane, "holder": holder, "free_at": until}])
