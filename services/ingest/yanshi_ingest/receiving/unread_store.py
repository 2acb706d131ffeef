"""Keeps the payloads that could not be read."""

import hashlib
from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import delete, select

from yanshi_ingest.receiving.payloads import DecodedPayload
from yanshi_ingest.tables import UndecodedRow, undecoded
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import Tombstones

_LATEST = 50
_u = undecoded.c
_KEPT = select(undecoded).where(_u.payload != "")


def keep(tx: Tx, payloads: Sequence[DecodedPayload], now: datetime) -> list[str]:
    """Stores the payloads raw, and returns the account of each that is new."""
    rows = [
        {
            "account": payload.account,
            "digest": hashlib.sha256(payload.raw.encode()).hexdigest(),
            "reason": payload.reason,
            # What cannot be read cannot be dated, so it may be from before the erasure.
            "payload": "" if _names_the_erased(payload, Tombstones.load(tx)) else payload.raw,
            "at": now,
        }
        for payload in payloads
    ]
    return [row.account for row in tx.insert_new(undecoded, rows, "account")]


def count(tx: Tx, account: str) -> int:
    return tx.count(undecoded, _u.account == account)


def latest(tx: Tx, account: str) -> Sequence[UndecodedRow]:
    newest_first = _KEPT.where(_u.account == account).order_by(_u.seq.desc())
    return tx.rows_as(UndecodedRow, newest_first.limit(_LATEST))


def texts_after(tx: Tx, account: str, after: int, limit: int) -> dict[int, str]:
    """Returns the next payloads by their `seq`, oldest first."""
    later = _KEPT.where(_u.account == account, _u.seq > after).order_by(_u.seq)
    return {row.seq: row.payload for row in tx.rows(later.limit(limit))}


def remove(tx: Tx, seqs: Sequence[int]) -> None:
    tx.execute(delete(undecoded).where(_u.seq.in_(seqs)))


def _names_the_erased(payload: DecodedPayload, tombstones: Tombstones) -> bool:
    return any(
        account == payload.account and person in payload.raw
        for account, person in tombstones.erased_at
    )
