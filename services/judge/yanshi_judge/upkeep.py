"""The judge's part in erasure, retention and the audit."""

from datetime import datetime, timedelta
from functools import partial

from sqlalchemy import ColumnElement, Table, and_, case, delete, or_, select, update

from yanshi_contracts.audit import Standing
from yanshi_contracts.erasure import PersonErased
from yanshi_judge.floor import Floor
from yanshi_judge.guards import MAX_AGE, Guard
from yanshi_judge.tables import (
    descriptions,
    drafts,
    lines,
    runs,
    schedules,
    summaries,
    unranked,
    waiting,
)
from yanshi_judge.timing.schedules import ENDED
from yanshi_runtime.database.tables import holds
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure import bury
from yanshi_runtime.node import Node
from yanshi_runtime.owner_chat import within_reach
from yanshi_runtime.settings.root import Settings

_SLACK = timedelta(minutes=1)
_BLANK_LINE = {"text": None, "sender_name": "", "extra": None}
# A reason without a guard is the judge model's, and may quote the chat.
_BLANK_RUN = {
    "people": None,
    "cue": None,
    "snapshot": None,
    "model_calls": None,
    "reason": case((runs.c.guard.is_(None), ""), else_=runs.c.reason),
}


def erase(node: Node, floor: Floor, tx: Tx, erased: PersonErased) -> None:
    """Where a turn on its way could slip past the tombstone, a later erasure follows it."""
    home = node.settings.owner_chat_of(erased.account)
    scopes = ["/".join(home)] if home and home[0] != erased.account else []
    # A notice, a reminder or a command's answer is dated by its turn, not by the words in it.
    is_scripted = or_(runs.c.cued, runs.c.command.is_not(None))
    since = (runs.c.account == erased.account, runs.c.opened_at > erased.at, is_scripted)
    if tx.count(runs, runs.c.people.is_not(None), *since, holds(runs.c.people, erased.person)):
        scopes.append(erased.account)
    _blank(node.settings, floor, tx, erased)
    for scope in scopes:
        later = erased.model_copy(update={"account": scope, "at": max(erased.at, node.clock.now())})
        bury(tx, later)
        node.journal.emit(tx, [later])


def _blank(settings: Settings, floor: Floor, tx: Tx, erased: PersonErased) -> None:
    person, in_reach = erased.person, partial(within_reach, settings, erased.account)

    def by_them(table: Table) -> ColumnElement[bool]:
        is_theirs = or_(table.c.sender == person, table.c.chat == person)
        return and_(table.c.account == erased.account, is_theirs)

    theirs = or_(by_them(lines), and_(in_reach(lines), holds(lines.c.sources, person)))
    tx.execute(update(lines).where(theirs).values(_BLANK_LINE))
    quoting = update(lines).where(in_reach(lines), holds(lines.c.extra, person))
    tx.execute(quoting.values(extra=None))
    tx.execute(delete(descriptions).where(by_them(descriptions)))
    tx.execute(delete(summaries).where(in_reach(summaries), holds(summaries.c.people, person)))
    tx.execute(delete(waiting).where(in_reach(waiting), holds(waiting.c.cue, person)))
    tx.execute(delete(unranked).filter_by(account=erased.account, person=person))
    for_them = or_(
        and_(schedules.c.account == erased.account, schedules.c.chat == person),
        and_(in_reach(schedules), holds(schedules.c.people, person)),
    )
    tx.execute(update(schedules).where(for_them, schedules.c.routine.is_(None)).values(ENDED))
    about_them = (in_reach(runs), holds(runs.c.people, person))
    drafted = or_(
        drafts.c.run.in_(select(runs.c.id).where(*about_them)), holds(drafts.c.people, person)
    )
    tx.execute(update(drafts).where(in_reach(drafts), drafted).values(bubbles=None))
    floor.end_turns(tx, *about_them, guard=Guard.ERASED, outcome="erased")
    tx.execute(update(runs).where(*about_them).values(_BLANK_RUN))


def blank_old(tx: Tx, before: datetime) -> int:
    old_runs = select(runs.c.seq).where(runs.c.people.is_not(None), runs.c.opened_at < before)
    old_lines = select(lines.c.seq).where(lines.c.text.is_not(None), lines.c.archived_at < before)
    old_drafts = update(drafts).where(drafts.c.bubbles.is_not(None), drafts.c.opened_at < before)
    blanks = (
        update(runs).where(runs.c.seq.in_(old_runs.limit(500))).values(_BLANK_RUN),
        update(lines).where(lines.c.seq.in_(old_lines.limit(2000))).values(_BLANK_LINE),
        old_drafts.values(bubbles=None),
        delete(summaries).where(summaries.c.at < before),
        delete(schedules).where(schedules.c.due_at.is_(None), schedules.c.next_at < before),
        delete(descriptions).where(descriptions.c.archived_at < before),
    )
    return sum(tx.execute(blank).rowcount for blank in blanks)


def standing(tx: Tx, settings: Settings, now: datetime) -> Standing:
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
    return Standing(
        backlog=unopened + len(under_way),
        violations=tuple(f"{count} {what}" for what, count in overdue.items() if count),
    )
