"""Runs in SQL: opening them, and recording how they end."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Protocol

from prometheus_client import Counter
from sqlalchemy import bindparam, func, insert, select, update

from yanshi_contracts.judge.turns import Snapshot
from yanshi_contracts.outbox.sends import SendState
from yanshi_judge.chats.store import ChatKey
from yanshi_judge.runs.results import Judgement, RunResult, silence
from yanshi_judge.tables import RunRow, runs
from yanshi_judge.verdicts.guards import Guard
from yanshi_judge.windows.planning import ANSWERING_COMMANDS
from yanshi_judge.windows.queued import QueuedTurn
from yanshi_runtime.database.jobs import Jobs
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.declarations import Condition

verdicts = Counter("yanshi_verdicts", "Verdicts on windows.", ["account", "verdict", "guard"])


@dataclass(frozen=True, slots=True)
class NewRun:
    id: str
    key: ChatKey
    messages: Sequence[str]
    trace: str
    opened_at: datetime
    expires_at: datetime
    command: str | None
    queued: QueuedTurn | None
    judgement: Judgement | None
    """Set where a guard ends the run as it opens."""


class GrantedRun(Protocol):
    """What decides whether a run's next bubble may go."""

    id: str
    account: str
    chat: str
    outcome: str | None
    expires_at: datetime
    has_snapshot: bool
    terms: str | None
    answering: str | None
    cued: bool
    opened_at: datetime


_r = runs.c
_OPEN = insert(runs)
_END = update(runs).where(_r.id == bindparam("run"))
_UNDER_WAY = select(_r.account, _r.chat).where(_r.outcome.is_(None))
_IN_TURN = _UNDER_WAY.where(_r.chat.in_(bindparam("chats")))
_ANY_UNDER_WAY = _UNDER_WAY.limit(1)
_ANY_OVERDUE = _UNDER_WAY.where(_r.expires_at < bindparam("now"))
_LAST_OPENED = select(func.max(_r.opened_at))
_GRANTED = select(*(_r[name] for name in GrantedRun.__annotations__)).where(
    _r.id.in_(bindparam("runs"))
)
_UNSENT = select(_r.messages).where(_r.id == bindparam("run"), _r.outcome == SendState.FAILED.value)
_SNAPSHOT = select(_r.snapshot).where(_r.id == bindparam("run"))
_UNJUDGED = {"verdict": None, "guard": None, "reason": "", "reason_phrase": None, "outcome": None}


def add(tx: Tx, new_runs: Sequence[NewRun], now: datetime) -> None:
    """Stores the runs. Each that no guard has ended becomes a job."""
    if new_runs:
        tx.execute(_OPEN, [_new_row(run, now) for run in new_runs])
    for run in new_runs:
        if run.judgement is not None:
            _count_verdict(tx, run.key[0], run.judgement)


def record(tx: Tx, jobs: Jobs[RunRow], run: RunRow, result: RunResult) -> bool:
    """Ends the run's job with its result. Returns False if the lease was lost."""
    has_snapshot = result.snapshot is not None
    is_held = jobs.release(
        tx,
        run,
        **_columns(result.judgement),
        terms=result.policy,
        answering=result.answering,
        snapshot=result.snapshot,
        has_snapshot=has_snapshot,
        model_calls=result.calls or None,
        likelihood=result.likelihood,
        people=list(result.people) if has_snapshot or result.calls or result.likelihood else None,
        cue=None,
    )
    if is_held:
        _count_verdict(tx, run.account, result.judgement)
    return is_held


def set_outcomes(tx: Tx, outcomes: Mapping[str, str]) -> None:
    tx.execute(_END, [{"run": run, "outcome": outcome} for run, outcome in outcomes.items()])


def end_under_way(
    tx: Tx, jobs: Jobs[RunRow], *conditions: Condition, guard: Guard, outcome: str
) -> None:
    """Ends the matching runs that are under way, whoever is working on them."""
    ending = update(runs).where(_r.outcome.is_(None), *conditions)
    ending = ending.values(jobs.revoked()).returning(_r.account)
    unjudged = ending.where(_r.verdict.is_(None)).values(_columns(silence(guard)))
    for (account,) in tx.rows(unjudged):
        _count_verdict(tx, account, silence(guard))
    tx.execute(ending.values(outcome=outcome))


def end_overdue(tx: Tx, jobs: Jobs[RunRow], now: datetime) -> None:
    if tx.row(_ANY_OVERDUE, now=now):
        # An answer of the owner's that an outage held up is still carried out.
        may_expire = _r.verdict.is_not(None) | func.coalesce(_r.command, "").not_in(
            ANSWERING_COMMANDS
        )
        end_under_way(
            tx, jobs, _r.expires_at < now, may_expire, guard=Guard.STALE, outcome="expired"
        )


def exists(tx: Tx, run: str) -> bool:
    return bool(tx.count(runs, _r.id == run))


def any_under_way(tx: Tx) -> bool:
    return tx.row(_ANY_UNDER_WAY) is not None


def chats_in_turn(tx: Tx, keys: Collection[ChatKey]) -> set[ChatKey]:
    rows = tx.rows(_IN_TURN, chats=[chat for _, chat in keys])
    return {(account, chat) for account, chat in rows}


def last_opened_at(tx: Tx) -> datetime | None:
    at: datetime | None = tx.scalar(_LAST_OPENED)
    return at


def granted(tx: Tx, ids: Sequence[str]) -> dict[str, GrantedRun]:
    return {run.id: run for run in tx.rows_as(GrantedRun, _GRANTED, runs=ids)}


def snapshot_of(tx: Tx, run: str) -> Snapshot | None:
    stored = tx.scalar(_SNAPSHOT, run=run)
    return None if stored is None else Snapshot.model_validate(stored)


def messages_of(tx: Tx, run: str) -> list[str]:
    return list(tx.scalar(select(_r.messages).where(_r.id == run)) or ())


def window_if_unsent(tx: Tx, run: str) -> list[str]:
    """Returns the run's messages if its reply failed to go out, and otherwise none."""
    return list(tx.scalar(_UNSENT, run=run) or ())


def _new_row(run: NewRun, now: datetime) -> dict[str, Any]:
    to_do = run.queued if run.judgement is None else None
    return {
        "id": run.id,
        "account": run.key[0],
        "chat": run.key[1],
        "messages": run.messages,
        "trace": run.trace,
        "opened_at": run.opened_at,
        "expires_at": run.expires_at,
        "has_snapshot": False,
        "command": run.command,
        "cued": run.queued is not None,
        "cue": to_do,
        "people": to_do.people if to_do else None,
        "due_at": now if run.judgement is None else None,
        **(_UNJUDGED if run.judgement is None else _columns(run.judgement)),
    }


def _columns(judgement: Judgement) -> dict[str, Any]:
    return {
        "verdict": judgement.verdict,
        "guard": judgement.guard,
        "reason": judgement.reason,
        "reason_phrase": judgement.reason_phrase,
        "outcome": judgement.outcome,
    }


def _count_verdict(tx: Tx, account: str, judgement: Judgement) -> None:
    tx.after_commit(verdicts.labels(account, judgement.verdict, judgement.guard or "").inc)
