"""The judge's backlog, and the work that is overdue."""

from datetime import datetime, timedelta

from sqlalchemy import select

from yanshi_contracts.common.audit import BacklogReport
from yanshi_judge.tables import (
    inbox_items,
    notices,
    owner_sends,
    runs,
    schedules,
    suspected,
    waiting,
)
from yanshi_judge.verdicts.guards import MAX_AGE
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.settings.root import Settings

_SLACK = timedelta(minutes=1)


def backlog(tx: Tx, settings: Settings, now: datetime) -> BacklogReport:
    # In the order that work flows, or on PostgreSQL some could slip past between two statements.
    due = (schedules.c.account.in_(settings.accounts), schedules.c.due_at <= now)
    unopened = tx.count(schedules, *due) + tx.count(waiting) + _inbox_work(tx, now)
    # Not a count, which SQLite would take from the index of every run.
    under_way = tx.rows(select(runs.c.expires_at).where(runs.c.outcome.is_(None)))
    overdue = {
        "windows have no outcome after their time": sum(
            run.expires_at < now - _SLACK for run in under_way
        ),
        "messages have waited too long for a window": tx.count(
            waiting,
            waiting.c.waiting_since < now - MAX_AGE - _SLACK,
            waiting.c.cue.is_(None),
            waiting.c.command.is_(None),
        ),
    }
    return BacklogReport(
        backlog=unopened + len(under_way),
        violations=tuple(f"{count} {what}" for what, count in overdue.items() if count),
    )


def _inbox_work(tx: Tx, now: datetime) -> int:
    """Counts the notices and alerts that are due, and the sends that are not yet followed up."""
    c = inbox_items.c
    due = (
        tx.count(inbox_items, at.is_not(None), at <= now)
        for at in (c.tell_at, c.alert_at, c.lapse_at)
    )
    return (
        tx.count(suspected)
        + tx.count(owner_sends, owner_sends.c.chat.is_not(None))
        + sum(due)
        + tx.count(notices, notices.c.is_pending.is_not(None))
    )
