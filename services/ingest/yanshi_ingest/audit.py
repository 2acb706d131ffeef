"""What ingest reports to the audit: its backlog, the archive's size, and when it was down."""

from datetime import datetime, timedelta

from sqlalchemy import select

from yanshi_contracts.common.audit import BacklogReport, Gap
from yanshi_ingest.archive import size_store
from yanshi_ingest.imports import announcement_store
from yanshi_ingest.tables import GapRow, gaps, undecoded
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.service.moments import get_moment, set_moment

HEARTBEAT = timedelta(seconds=20)
_SHORTEST_GAP = 3 * HEARTBEAT
_AWAKE = "awake"


def note_awake(tx: Tx, now: datetime) -> None:
    """Records a heartbeat, and a gap if the one before was long ago."""
    last = get_moment(tx, _AWAKE)
    if last is not None and now - last > _SHORTEST_GAP:
        tx.insert_new(gaps, [{"start": last, "end": now}])
    set_moment(tx, _AWAKE, now)


def backlog_report(tx: Tx) -> BacklogReport:
    latest_gaps = tx.rows_as(GapRow, select(gaps).order_by(gaps.c.start.desc()).limit(10))
    return BacklogReport(
        backlog=announcement_store.backlog(tx),
        archived=size_store.count_archived(tx),
        undecoded=tx.count(undecoded),
        gaps=tuple(Gap(start=gap.start, end=gap.end) for gap in latest_gaps),
    )
