"""Each account has a slot for each kind of call, which says when the next may be made."""

import random
from datetime import datetime, timedelta
from enum import StrEnum

from sqlalchemy import select

from yanshi_outbox.tables import RateSlotRow, rate_slots
from yanshi_runtime.database.transaction import Tx


class RateSlot(StrEnum):
    SENDS = "sends"
    DOWNLOADS = "downloads"
    LOOK_UPS = "look_ups"


def gap(between_s: tuple[float, float]) -> timedelta:
    return timedelta(seconds=random.uniform(*between_s))


def lock(tx: Tx, account: str, slot: RateSlot) -> RateSlotRow | None:
    """Returns a slot's row, which no other replica changes before this transaction ends."""
    tx.lock([account])
    query = select(rate_slots).where(
        rate_slots.c.account == account, rate_slots.c.lane == slot.value
    )
    return tx.row_as(RateSlotRow, query)


def next_free(tx: Tx, account: str, slot: RateSlot, now: datetime, longest: timedelta) -> datetime:
    """Returns when a slot opens. A wait over `longest` dates from before a step of the clock."""
    row = lock(tx, account, slot)
    return now if row is None or row.free_at > now + longest else max(now, row.free_at)


def close(tx: Tx, account: str, slot: RateSlot, until: datetime, holder: str | None = None) -> None:
    tx.upsert(rate_slots, [{"account": account, "lane": slot, "holder": holder, "free_at": until}])
