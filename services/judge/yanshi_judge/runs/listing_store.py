"""Runs as the API lists and counts them."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, Select, bindparam, case, func, select

from yanshi_contracts.ingest.messages import MAX_EVENT_TEXT_CHARS
from yanshi_contracts.judge.listings import VerdictCount
from yanshi_contracts.judge.turns import JudgedRun, Run, SendPolicy, Verdict
from yanshi_contracts.outbox.sends import SendState
from yanshi_judge.messages import store as lines
from yanshi_judge.snapshots.building import MAX_LINES, as_line, readable
from yanshi_judge.tables import runs
from yanshi_judge.verdicts.guards import Guard
from yanshi_runtime.database.tables import json_contains
from yanshi_runtime.database.transaction import Tx

RunT = TypeVar("RunT", bound=Run)

NO_GUARD = "none"

_r = runs.c
_LISTED = select(_r.seq, *(_r[name] for name in Run.model_fields)).where(
    _r.seq.in_(bindparam("seqs"))
)


@dataclass(frozen=True)
class RunFilter:
    account: str
    chat: str | None
    message: str | None
    id: str | None
    with_snapshot: bool
    verdict: Verdict | None
    guard: str | None
    outcome: str | None
    since: datetime | None
    until: datetime | None
    last: int | None


def matching(wanted: RunFilter) -> Select[Any]:
    """Returns the query for the `seq` of each run that passes the filter."""
    query = select(_r.seq).filter_by(account=wanted.account)
    if wanted.guard:
        query = query.where(_r.guard == (None if wanted.guard == NO_GUARD else wanted.guard))
    for name in ("chat", "id", "verdict"):
        if value := getattr(wanted, name):
            query = query.where(_r[name] == value)
    if wanted.message:
        query = query.where(json_contains(_r.messages, wanted.message))
    if wanted.with_snapshot:
        query = query.where(_r.snapshot.is_not(None))
    if outcome := wanted.outcome:
        start = func.substr(_r.outcome, 1, len(outcome) + 1)
        query = query.where(start.in_([outcome, f"{outcome}:"]))
    if wanted.since or wanted.until:
        query = query.where(*_opened(wanted.since, wanted.until, in_one_chat=bool(wanted.chat)))
    if wanted.last:
        newest = query.order_by(_r.seq.desc()).limit(wanted.last)
        query = select(_r.seq).where(_r.seq.in_(newest.correlate(None)))
    return query


def listed(tx: Tx, seqs: list[int]) -> list[Run]:
    rows = {row.seq: row for row in tx.rows(_LISTED, seqs=seqs)}
    return [_with_phrase(Run(**rows[seq]._mapping)) for seq in seqs]


def count_verdicts(
    tx: Tx, account: str, since: datetime, until: datetime, owner_chats: Collection[str]
) -> list[VerdictCount]:
    is_the_twins = _r.terms.is_distinct_from(SendPolicy.OWNER_WORDS.value)
    to_others = case((is_the_twins & _r.chat.not_in(owner_chats), 1))
    # Nested, so that only the rows of sent runs are read, and the index serves for the rest.
    said = func.count(case((_r.outcome == SendState.SENT.value, to_others))).label("said")
    counts = select(_r.verdict, _r.guard, func.count().label("runs"), said)
    counts = counts.filter_by(account=account)
    counts = counts.where(*_opened(since, until, in_one_chat=False))
    query = counts.group_by(_r.verdict, _r.guard).order_by(func.count().desc())
    return [VerdictCount(**row._mapping) for row in tx.rows(query)]


def judged(tx: Tx, account: str, run: str) -> JudgedRun | None:
    row = tx.row(select(runs).where(_r.id == run, _r.account == account))
    if row is None:
        return None
    heard = [] if row.snapshot else lines.some(tx, (account, row.chat), row.messages[-MAX_LINES:])
    window = [as_line(line, MAX_EVENT_TEXT_CHARS) for line in readable(heard)]
    fields = {**row._mapping, "window": window, "model_calls": row.model_calls or ()}
    return _with_phrase(JudgedRun(**fields))


def _with_phrase(run: RunT) -> RunT:
    """Returns the run with its guard's phrase, where the guard alone is the reason."""
    if run.guard is None or run.reason_phrase is not None:
        return run
    reason = Guard(run.guard).reason
    # Release 0.1.0 stored a reason's details in English alone.
    return run.model_copy(update={"reason_phrase": reason}) if str(reason) == run.reason else run


def _opened(
    since: datetime | None, until: datetime | None, *, in_one_chat: bool
) -> list[ColumnElement[bool]]:
    def between(at: ColumnElement[datetime]) -> list[ColumnElement[bool]]:
        return [*([at >= since] if since else []), *([at < until] if until else [])]

    # Not the bare column, so that the index of the chat or of the list is the one that is walked.
    conditions = between(func.coalesce(_r.opened_at, _r.opened_at))
    if since and not in_one_chat:
        timed = runs.alias("timed").c
        first = select(func.min(timed.seq + 0)).where(*between(timed.opened_at))
        conditions.append(_r.seq >= first.scalar_subquery())
    return conditions
