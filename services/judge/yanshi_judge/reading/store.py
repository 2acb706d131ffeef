"""Who wrote on a day, in SQL."""

from collections.abc import Sequence
from datetime import datetime
from typing import Protocol

from sqlalchemy import ColumnElement, case, func, select

from yanshi_contracts.ingest.lines import FoundLine
from yanshi_contracts.ingest.messages import Origin
from yanshi_judge.chats.store import ChatKey
from yanshi_judge.messages.store import IS_REVOKED
from yanshi_judge.tables import lines
from yanshi_runtime.database.transaction import Tx

_c = lines.c


class Speaker(Protocol):
    """What one person said in one chat."""

    chat: str
    sender: str
    said: int
    addressed: int
    last_at: datetime


def speakers(tx: Tx, account: str, since: datetime, until: datetime) -> Sequence[Speaker]:
    tx.expect_slow()
    counts = select(
        _c.chat,
        _c.sender,
        func.count().label("said"),
        func.count(case((_c.addressed, 1))).label("addressed"),
        func.max(_c.at).label("last_at"),
    )
    by_others = counts.where(*_said(account, since, until), _c.origin == Origin.OTHER.value)
    return tx.rows_as(Speaker, by_others.group_by(_c.chat, _c.sender))


def latest_lines(
    tx: Tx, key: ChatKey, since: datetime, until: datetime, *, only_addressed: bool, limit: int
) -> list[FoundLine]:
    """Returns a chat's last lines in that time, the latest first."""
    query = select(lines).where(*_said(key[0], since, until), _c.chat == key[1])
    if only_addressed:
        query = query.where(_c.addressed)
    rows = tx.rows(query.order_by(_c.seq.desc()).limit(limit))
    return [FoundLine(**{**row._mapping, "sources": row.sources or ()}) for row in rows]


def _said(account: str, since: datetime, until: datetime) -> list[ColumnElement[bool]]:
    # The index is of when a line was archived, which is never before it was said.
    in_time = [_c.archived_at >= since, _c.at >= since, _c.at < until]
    stands = [_c.text.is_not(None), _c.revokes.is_(None), ~IS_REVOKED]
    return [_c.account == account, *in_time, *stands]
