"""The serials of sign-in links that were used, and of sessions that were signed out."""

from datetime import datetime, timedelta
from enum import StrEnum

from sqlalchemy import delete, select

from yanshi_outbox.tables import SpentSerialRow, spent_serials
from yanshi_runtime.database.transaction import Tx

_KEPT_FOR = timedelta(days=15)
"""Longer than any link or session lasts."""


class SerialKind(StrEnum):
    LINK = "sign-in"
    SESSION = "sign-out"


def spend(tx: Tx, kind: SerialKind, serial: str, now: datetime) -> bool:
    """Records a serial as spent. Returns False if it was spent before."""
    tx.execute(delete(spent_serials).where(spent_serials.c.at < now - _KEPT_FOR))
    row = {"kind": kind.value, "serial": serial, "at": now}
    return bool(tx.insert_new(spent_serials, [row], "serial"))


def ended_sessions(tx: Tx) -> list[str]:
    query = select(spent_serials).where(spent_serials.c.kind == SerialKind.SESSION.value)
    return [row.serial for row in tx.rows_as(SpentSerialRow, query)]
