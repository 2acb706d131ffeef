"""The outbox's part of `/audit`."""

from datetime import datetime, timedelta

from yanshi_contracts.common.audit import BacklogReport
from yanshi_contracts.common.words import say
from yanshi_outbox.tables import downloads, sends
from yanshi_runtime.database.transaction import Tx

_SLACK = timedelta(minutes=3)


def backlog_report(tx: Tx, now: datetime) -> BacklogReport:
    """Counts the sends and downloads that are not settled, and reports sends that are overdue."""
    unsettled = sends.c.settled_at.is_(None)
    overdue = tx.count(sends, unsettled, sends.c.expires_at < now - _SLACK)
    return BacklogReport(
        backlog=tx.count(sends, unsettled) + tx.count(downloads, downloads.c.due_at <= now),
        violations=(say("en", "outbox.overdue", n=overdue),) if overdue else (),
    )
