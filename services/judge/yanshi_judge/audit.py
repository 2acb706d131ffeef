"""The judge's backlog, and the work that is overdue."""

from datetime import datetime, timedelta

from sqlalchemy import select

from yanshi_contracts.common.audit import BacklogReport
from yanshi_judge.tables import runs, schedules, waiting
from yanshi_judge.verdicts.guards import MAX_AGE
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.settings.root import Settings

_SLACK = timedelta(minutes=1)


def backlog(tx: Tx, settings: Settings, now: datetime) -> BacklogReport:
    # In the order that work flows, or on PostgreSQL some could slip past between two statements.
    due = (schedules.c.account.in_(settings.accounts), schedules.c.due_at <= now)
    unopened = tx.count(schedules, *due) + tx.count(waiting)
    # Not a count, which SQLite would take from the index of every run.
    under_way = tx.rows(select(runs.c.expires_at).where(runs.c.outcome.is_(None)))
    overdue = {
        "windows have no outcome after their time": sum(
            run.expires_at < now - _SLACK for run in under_way
        ),
        "messages have waited too long for a window": tx.count(
            waiting, waiting.c.waiting_since < now - MAX_AGE - _SLACK
        ),
    }
    return BacklogReport(
        backlog=unopened + len(under_way),
        violations=tuple(f"{count} {what}" for what, count in overdue.items() if count),
    )
