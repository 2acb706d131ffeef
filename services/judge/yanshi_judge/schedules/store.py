"""The schedules in SQL: what someone asked for, and each chat's routines."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Select, bindparam, delete, func, or_, select, update

from yanshi_contracts.judge.schedules import Plan, Schedule
from yanshi_contracts.outbox.sends import SendState
from yanshi_judge.chats.store import ChatKey, place
from yanshi_judge.schedules import times
from yanshi_judge.tables import ScheduleRow, runs, schedules
from yanshi_runtime.database.transaction import Tx

ENDED = {"plan": None, "people": None, "due_at": None, "run": None}
"""The columns of a schedule that has ended."""

_s = schedules.c
_PENDING = (_s.account == bindparam("account"), _s.due_at.is_not(None))
_ASKED_FOR = (_s.routine.is_(None), _s.due_at.is_not(None))
_EARLIEST = select(func.min(_s.due_at)).where(*_PENDING)
_AS_READ = update(schedules).where(_s.id == bindparam("of"), _s.due_at == bindparam("was_due"))
_OPENERS = select(schedules).where(_s.run.is_not(None), _s.run.in_(bindparam("runs")))
# These two outcomes do not say whether a first bubble went out. Only its own event does.
_IS_KNOWN = runs.c.outcome.not_in((SendState.FAILED.value, "expired"))
_ENDED_TURNS = (
    select(runs.c.id, runs.c.guard)
    .join(schedules, runs.c.id == _s.run)
    .where(_s.run.is_not(None), or_(_IS_KNOWN, runs.c.expires_at < bindparam("before")))
)


class EndedTurn(NamedTuple):
    id: str
    guard: str | None


def id_of(key: ChatKey, name: str) -> str:
    return hashlib.blake2s("\n".join((*key, name)).encode(), digest_size=8).hexdigest()


def add(
    tx: Tx, id: str, key: ChatKey, plan: Plan, at: datetime, people: Collection[str]
) -> Schedule:
    """Stores a schedule that someone asked for."""
    row = _new_row(id, key, plan, at) | {"people": list(people)}
    tx.insert_new(schedules, [row])
    return shown(**row)


def move(tx: Tx, old: ChatKey, new: ChatKey) -> None:
    """Gives what was asked for in a group to its new id, and ends the old id's routines."""
    of_old = update(schedules).filter_by(**place(old))
    tx.execute(of_old.where(*_ASKED_FOR).values(chat=new[1]))
    tx.execute(of_old.where(_s.routine.is_not(None)).values(ENDED))


def set_routines(tx: Tx, key: ChatKey, crons: Mapping[str, str], now: datetime) -> datetime | None:
    """Gives a chat these routines and no others. Returns the next time of any. `now` is local."""
    rows, due_times = [], []
    for name, cron in crons.items():
        plan = Plan(cron=cron, if_late="skip")
        due_times.append(times.next_time(plan, now))
        row = _new_row(id_of(key, f"{name}/{cron}"), key, plan, due_times[-1])
        rows.append(row | {"routine": name})
    unwanted = (_s.routine.is_not(None), _s.id.not_in([row["id"] for row in rows]))
    tx.execute(delete(schedules).filter_by(**place(key)).where(*unwanted))
    tx.insert_new(schedules, rows)
    return min(due_times, default=None)


def find(tx: Tx, id: str) -> Schedule | None:
    row = tx.row(select(schedules).where(_s.id == id))
    return None if row is None else shown(**row._mapping)


def cancel(tx: Tx, key: ChatKey, id: str) -> Schedule | None:
    """Ends a schedule that waits in this chat, and returns it as it was."""
    row = tx.row(asked_for(*key).where(_s.id == id).with_for_update())
    if row is None:
        return None
    tx.execute(update(schedules).where(_s.id == id).values(ENDED))
    return shown(**row._mapping)


def asked_for(account: str, chat: str) -> Select[*tuple[Any, ...]]:
    """Returns the query for a chat's waiting schedules, less its routines."""
    return select(schedules).filter_by(account=account, chat=chat).where(*_ASKED_FOR)


def soonest_in_chat(tx: Tx, key: ChatKey, limit: int) -> list[Schedule]:
    rows = tx.rows(asked_for(*key).order_by(_s.next_at).limit(limit))
    return [shown(**row._mapping) for row in rows]


def soonest_in_account(tx: Tx, account: str, *, skip: int, limit: int) -> list[Schedule]:
    query = select(schedules).where(_s.account == account, *_ASKED_FOR).order_by(_s.due_at, _s.seq)
    return [shown(**row._mapping) for row in tx.rows(query.offset(skip).limit(limit))]


def shown(**row: Any) -> Schedule:
    next_at = row["next_at"] if row["due_at"] else None
    own = {"id": row["id"], "chat": row["chat"], "next_at": next_at, "people": row["people"] or ()}
    return Schedule.model_validate((row["plan"] or {}) | own)


def earliest(tx: Tx, account: str) -> datetime | None:
    due_at: datetime | None = tx.scalar(_EARLIEST, account=account)
    return due_at


def due(
    tx: Tx, account: str, now: datetime, *, but_for: Collection[str], limit: int
) -> Sequence[ScheduleRow]:
    query = select(schedules).where(*_PENDING, _s.due_at <= now, _s.chat.not_in(but_for))
    return tx.rows_as(ScheduleRow, query.order_by(_s.due_at).limit(limit), account=account)


def move_on(tx: Tx, row: ScheduleRow, **values: Any) -> bool:
    """Changes a due schedule. False if a replica, a cancellation or an erasure came first."""
    return tx.execute(_AS_READ, {"of": row.id, "was_due": row.due_at, **values}).rowcount == 1


def note_fired(tx: Tx, row: ScheduleRow, now: datetime, turns: int) -> None:
    tx.execute(update(schedules).where(_s.id == row.id).values(fired_at=now, turns=turns))


def note_turn(tx: Tx, row: ScheduleRow, run: str, at: datetime, failures: int) -> None:
    """Keeps what another try would need, even of a schedule that has no time left to come."""
    kept = {"plan": row.plan, "people": row.people, "failures": failures}
    tx.execute(update(schedules).where(_s.id == row.id).values(run=run, run_for=at, **kept))


def rewind(tx: Tx, account: str, now: datetime) -> None:
    """Brings back what was put off by a clock that was ahead. `now` is local."""
    for row in tx.rows_as(
        ScheduleRow, select(schedules).where(*_PENDING, _s.due_at > now), account=account
    ):
        next_at = min(row.next_at, times.next_time(Plan.model_validate(row.plan), now))
        if next_at != row.due_at:
            move_on(tx, row, next_at=next_at, due_at=next_at)


def openers_of(tx: Tx, run_ids: Sequence[str]) -> Sequence[ScheduleRow]:
    """Returns the schedules that opened these runs."""
    return tx.rows_as(ScheduleRow, _OPENERS, runs=run_ids) if run_ids else ()


def ended_turns(tx: Tx, expired_before: datetime) -> Sequence[EndedTurn]:
    """Returns the runs that schedules wait on, and whose end is known or will never be."""
    return tx.rows_as(EndedTurn, _ENDED_TURNS, before=expired_before)


def try_again(tx: Tx, row: ScheduleRow, due_at: datetime) -> None:
    _after_turn(tx, row, run=None, failures=row.failures + 1, next_at=row.run_for, due_at=due_at)


def stop_trying(tx: Tx, row: ScheduleRow) -> None:
    _after_turn(tx, row, **(ENDED if row.due_at is None else {"run": None}), failures=0)


def _after_turn(tx: Tx, row: ScheduleRow, **values: object) -> None:
    """Changes the schedule, unless a replica, a cancellation or an erasure came first."""
    tx.execute(update(schedules).where(_s.id == row.id, _s.run == row.run).values(values))


def _new_row(id: str, key: ChatKey, plan: Plan, at: datetime) -> dict[str, Any]:
    what = {"routine": None, "plan": plan.model_dump(mode="json"), "people": None}
    return {"id": id, **place(key), **what, "next_at": at, "due_at": at, "turns": 0}
