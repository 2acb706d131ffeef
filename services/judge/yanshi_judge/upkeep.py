"""The judge's part in erasure, retention and the audit."""

from datetime import datetime, timedelta

from sqlalchemy import case, or_, select, update

from yanshi_contracts.audit import Standing
from yanshi_contracts.erasure import PersonErased
from yanshi_judge.floor import Floor
from yanshi_judge.guards import MAX_AGE, Guard
from yanshi_judge.tables import lines, runs, waiting
from yanshi_runtime.database.tables import holds
from yanshi_runtime.database.transaction import Tx

_SLACK = timedelta(minutes=1)
_BLANK_LINE = {"text": None, "sender_name": ""}
# A reason without a guard is the judge model's, and may quote the chat.
_BLANK_RUN = {
    "people": None,
    "snapshot": None,
    "model_calls": None,
    "reason": case((runs.c.guard.is_(None), ""), else_=runs.c.reason),
}


def erase(floor: Floor, tx: Tx, erased: PersonErased) -> None:
    person = erased.person
    theirs = or_(lines.c.sender == person, lines.c.chat == person, holds(lines.c.sources, person))
    tx.execute(update(lines).where(lines.c.account == erased.account, theirs).values(_BLANK_LINE))
    about_them = (runs.c.account == erased.account, holds(runs.c.people, person))
    floor.end_turns(tx, *about_them, guard=Guard.ERASED, outcome="erased")
    tx.execute(update(runs).where(*about_them).values(_BLANK_RUN))


def blank_old(tx: Tx, before: datetime) -> int:
    old_runs = select(runs.c.seq).where(runs.c.people.is_not(None), runs.c.opened_at < before)
    old_lines = select(lines.c.seq).where(lines.c.text.is_not(None), lines.c.archived_at < before)
    blanks = (
        update(runs).where(runs.c.seq.in_(old_runs.limit(500))).values(_BLANK_RUN),
        update(lines).where(lines.c.seq.in_(old_lines.limit(2000))).values(_BLANK_LINE),
    )
    return sum(tx.execute(blank).rowcount for blank in blanks)


def standing(tx: Tx, now: datetime) -> Standing:
    under_way = runs.c.outcome.is_(None)
    overdue = {
        "windows have no outcome after their time": tx.count(
            runs, under_way, runs.c.expires_at < now - _SLACK
        ),
        "messages have waited too long for a window": tx.count(
            waiting, waiting.c.waiting_since < now - MAX_AGE - _SLACK
        ),
    }
    return Standing(
        backlog=tx.count(waiting) + tx.count(runs, under_way),
        violations=tuple(f"{count} {what}" for what, count in overdue.items() if count),
    )
