"""Reads the payloads that were kept raw."""

from typing import NamedTuple

from sqlalchemy import select

from yanshi_ingest.tables import undecoded
from yanshi_runtime.database.transaction import Tx

_LATEST = 50


class KeptRaw(NamedTuple):
    reason: str
    payload: str


def latest_unread(tx: Tx, account: str) -> list[KeptRaw]:
    kept = select(undecoded.c.reason, undecoded.c.payload).filter_by(account=account)
    latest = kept.where(undecoded.c.payload != "").order_by(undecoded.c.seq.desc()).limit(_LATEST)
    return [KeptRaw(*row) for row in tx.rows(latest)]
