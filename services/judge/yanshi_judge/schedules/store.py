"""The schedules in SQL: what someone asked for, and each chat's routines."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Select, bindparam, delete, func, select, update

from yanshi_contracts.judge.chats import ACCOUNT_DEFAULTS, ChatChange, ChatSettings
from yanshi_contracts.judge.schedules import (
    MAX_ASKED_PER_CHAT,
    CancelSchedule,
    ListSchedules,
    MakeSchedule,
    Plan,
    Schedule,
    Schedules,
)
from yanshi_judge import tables
from yanshi_judge.chats import store as chats
from yanshi_judge.chats.kinds import is_group
from yanshi_judge.chats.store import ChatKey, place
from yanshi_judge.chats.tool_names import check_tools
from yanshi_judge.schedules import routines, times
from yanshi_judge.tables import schedules
from yanshi_runtime.clock import Alarm
from yanshi_runtime.database.transaction import AnyRow, Tx
from yanshi_runtime.erasure.tombstones import Tombstones
from yanshi_runtime.errors import BadInput, NotFound
from yanshi_runtime.service.context import ServiceContext

_s = schedules.c
_PENDING = (_s.account == bindparam("account"), _s.due_at.is_not(None))
_EARLIEST = select(func.min(_s.due_at)).where(*_PENDING)
_AS_READ = update(schedules).where(_s.id == bindparam("of"), _s.due_at == bindparam("was_due"))

ENDED = {"plan": None, "people": None, "due_at": None, "run": None}


class ScheduleStore:
    def __init__(self, context: ServiceContext) -> None:
        self._context = context
        self.alarm = Alarm(context.clock)
        self.has_commands = False
        """Some chat has them on, so the calendar is worth having at hand."""
        self._armed: dict[ChatKey, dict[str, str]] = {}

    def make(self, tx: Tx, asked: MakeSchedule) -> Schedule:
        """It raises before it changes anything."""
        self._context.settings.account(asked.account)
        key, now = (asked.account, asked.chat), self._context.clock.now()
        is_erased = Tombstones.load(tx).covers_any(asked.account, asked.people, chat=asked.chat)
        id = _id(key, f"asked/{asked.key}")
        if earlier := tx.row(select(schedules).where(_s.id == id)):
            return shown(**earlier._mapping)
        if is_erased:
            raise BadInput("Someone whose words it rests on was erased.")
        if asked.chat == ACCOUNT_DEFAULTS:
            raise BadInput("A schedule belongs to one chat.")
        due_at = _first_time(asked.plan, self._context.settings.local_time(asked.account, now))
        row = _row(id, key, None, asked.plan, due_at) | {"people": list(asked.people)}
        self._add(tx, [row])
        return shown(**row)

    def cancel(self, tx: Tx, key: ChatKey, id: str) -> Schedule:
        row = tx.row(asked_for(*key).where(_s.id == id).with_for_update())
        if row is None:
            raise NotFound("No such schedule waits in this chat.")
        tx.execute(update(schedules).where(_s.id == id).values(ENDED))
        return shown(**row._mapping)

    async def serve(self, asked: MakeSchedule | ListSchedules | CancelSchedule) -> Schedules:
        def work(tx: Tx) -> Schedules:
            key = (asked.account, asked.chat)
            try:
                if isinstance(asked, CancelSchedule):
                    return Schedules(items=(self.cancel(tx, key, asked.id),))
                rows = tx.rows(asked_for(*key).order_by(_s.next_at).limit(MAX_ASKED_PER_CHAT))
                if isinstance(asked, ListSchedules):
                    return Schedules(items=tuple(shown(**row._mapping) for row in rows))
                is_new = not tx.count(schedules, _s.id == _id(key, f"asked/{asked.key}"))
                if is_new and len(rows) == MAX_ASKED_PER_CHAT:
                    raise BadInput(f"This chat has {MAX_ASKED_PER_CHAT} schedules already.")
                return Schedules(items=(self.make(tx, asked),))
            except BadInput as error:
                return Schedules(refusal=str(error))

        return await self._context.database.write(work)

    def change_chat(self, tx: Tx, key: ChatKey, change: ChatChange) -> None:
        """Change a chat's settings, and its routines with them."""
        check_tools(self._context.settings.tools, change.tools or ())
        chats.change_chat(self._context, tx, key, change)
        if change.commands:
            tx.after_commit(self._expect_commands)
        keys = [key]
        if key[1] == ACCOUNT_DEFAULTS:
            known = select(tables.chats.c.chat).where(tables.chats.c.account == key[0])
            keys = [(key[0], chat) for (chat,) in tx.rows(known) if chat != ACCOUNT_DEFAULTS]
        self._arm(tx, chats.settings_of(tx, keys))

    def heard(self, tx: Tx, settings: Mapping[ChatKey, ChatSettings]) -> None:
        """A chat that has only the account's settings gets its routines when it first speaks."""
        if not self.has_commands and any(own.commands for own in settings.values()):
            tx.after_commit(self._expect_commands)
        unarmed = {
            key: own
            for key, own in settings.items()
            if (wanted := self.wanted(tx, key, own)) and wanted != self._armed.get(key)
        }
        if unarmed:
            tx.insert_new(tables.chats, [place(key) for key in unarmed])
            self._arm(tx, unarmed)

    def wanted(self, tx: Tx, key: ChatKey, settings: ChatSettings) -> dict[str, str]:
        """The chat's routines, each with its cron."""
        return routines.wanted(settings, in_group=is_group(tx, self._context.settings, *key))

    def _expect_commands(self) -> None:
        self.has_commands = True
        self.alarm.set(self._context.clock.now())

    def _arm(self, tx: Tx, settings: Mapping[ChatKey, ChatSettings]) -> None:
        wanted = {key: self.wanted(tx, key, own) for key, own in settings.items()}
        for key, crons in wanted.items():
            now = self._context.settings.local_time(key[0], self._context.clock.now())
            plans = {name: Plan(cron=cron, if_late="skip") for name, cron in crons.items()}
            rows = [
                _row(_id(key, f"{name}/{crons[name]}"), key, name, plan, _next_time(plan, now))
                for name, plan in plans.items()
            ]
            unwanted = (_s.routine.is_not(None), _s.id.not_in([row["id"] for row in rows]))
            tx.execute(delete(schedules).filter_by(**place(key)).where(*unwanted))
            self._add(tx, rows)
        armed = {key: crons for key, crons in wanted.items() if crons or key in self._armed}
        tx.after_commit(lambda: self._armed.update(armed))

    def _add(self, tx: Tx, rows: Sequence[dict[str, Any]]) -> None:
        if rows:
            tx.insert_new(schedules, rows)
            tx.after_commit(lambda: self.alarm.set(min(row["due_at"] for row in rows)))


def asked_for(account: str, chat: str) -> Select[*tuple[Any, ...]]:
    waits = (_s.routine.is_(None), _s.due_at.is_not(None))
    return select(schedules).filter_by(account=account, chat=chat).where(*waits)


def shown(**row: Any) -> Schedule:
    next_at = row["next_at"] if row["due_at"] else None
    own = {"id": row["id"], "chat": row["chat"], "next_at": next_at, "people": row["people"] or ()}
    return Schedule.model_validate((row["plan"] or {}) | own)


def earliest(tx: Tx, account: str) -> datetime | None:
    due_at: datetime | None = tx.scalar(_EARLIEST, account=account)
    return due_at


def due(
    tx: Tx, account: str, now: datetime, *, but_for: Collection[str], limit: int
) -> Sequence[AnyRow]:
    query = select(schedules).where(*_PENDING, _s.due_at <= now, _s.chat.not_in(but_for))
    return tx.rows(query.order_by(_s.due_at).limit(limit), account=account)


def move_on(tx: Tx, row: AnyRow, **values: Any) -> bool:
    """False if another replica, a cancellation or an erasure came first."""
    return tx.execute(_AS_READ, {"of": row.id, "was_due": row.due_at, **values}).rowcount == 1


def note_fired(tx: Tx, row: AnyRow, now: datetime, turns: int) -> None:
    tx.execute(update(schedules).where(_s.id == row.id).values(fired_at=now, turns=turns))


def note_turn(tx: Tx, row: AnyRow, run: str, at: datetime, failures: int) -> None:
    """Keep what another try would need, even of a schedule that has no time left to come."""
    kept = {"plan": row.plan, "people": row.people, "failures": failures}
    tx.execute(update(schedules).where(_s.id == row.id).values(run=run, run_for=at, **kept))


def rewind(tx: Tx, account: str, now: datetime) -> None:
    """Bring back what was put off by a clock that was ahead. `now` is local."""
    for row in tx.rows(select(schedules).where(*_PENDING, _s.due_at > now), account=account):
        next_at = min(row.next_at, _next_time(Plan.model_validate(row.plan), now))
        if next_at != row.due_at:
            move_on(tx, row, next_at=next_at, due_at=next_at)


def _first_time(plan: Plan, now: datetime) -> datetime:
    if (plan.at is None) == (plan.cron is None) or (plan.say is None) == (plan.compose is None):
        raise BadInput("Give one of at and cron, and one of say and compose.")
    if plan.starts_at is not None and plan.cron is None:
        raise BadInput("starts_at goes with cron.")
    if plan.at is not None and plan.at < now - times.ON_TIME:
        raise BadInput("That time has passed.")
    return _next_time(plan, now)


def _next_time(plan: Plan, now: datetime) -> datetime:
    if plan.starts_at is not None and plan.starts_at > now:
        now = (plan.starts_at - timedelta(microseconds=1)).astimezone(now.tzinfo)
    due_at = plan.at or times.next_after(plan.cron or "", now)
    if due_at is None:
        raise BadInput("That cron never comes.")
    return due_at


def _id(key: ChatKey, name: str) -> str:
    return hashlib.blake2s("\n".join((*key, name)).encode(), digest_size=8).hexdigest()


def _row(id: str, key: ChatKey, routine: str | None, plan: Plan, at: datetime) -> dict[str, Any]:
    what = {"routine": routine, "plan": plan.model_dump(mode="json"), "people": None}
    return {"id": id, **place(key), **what, "next_at": at, "due_at": at, "turns": 0}
