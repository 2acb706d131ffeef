"""Makes, lists and cancels the schedules that the API and other services ask for."""

from dataclasses import dataclass
from functools import partial

from yanshi_contracts.judge.chats import ACCOUNT_DEFAULTS
from yanshi_contracts.judge.schedules import (
    MAX_ASKED_PER_CHAT,
    CancelSchedule,
    ListSchedules,
    MakeSchedule,
    Schedule,
    Schedules,
)
from yanshi_judge.chats.store import ChatKey
from yanshi_judge.schedules import store, times
from yanshi_runtime.clock import Alarm, Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import Tombstones
from yanshi_runtime.errors import BadInput, NotFound
from yanshi_runtime.settings.root import Settings

_Request = MakeSchedule | ListSchedules | CancelSchedule


@dataclass(frozen=True)
class ScheduleRequests:
    settings: Settings
    clock: Clock
    database: Database
    alarm: Alarm

    def make(self, tx: Tx, asked: MakeSchedule) -> Schedule:
        """Makes the schedule, once for each key. Any refusal comes before the first change."""
        self.settings.account(asked.account)
        is_erased = Tombstones.load(tx).covers_any(asked.account, asked.people, chat=asked.chat)
        if earlier := store.find(tx, _id_of(asked)):
            return earlier
        if is_erased:
            raise BadInput("judge.schedules.erased")
        if asked.chat == ACCOUNT_DEFAULTS:
            raise BadInput("judge.schedules.needs_chat")
        now = self.settings.local_time(asked.account, self.clock.now())
        key, due_at = (asked.account, asked.chat), times.first_time(asked.plan, now)
        tx.after_commit(lambda: self.alarm.set(due_at))
        return store.add(tx, _id_of(asked), key, asked.plan, due_at, asked.people)

    def cancel(self, tx: Tx, key: ChatKey, id: str) -> Schedule:
        if (cancelled := store.cancel(tx, key, id)) is None:
            raise NotFound("judge.schedules.unknown")
        return cancelled

    async def answer(self, asked: _Request) -> Schedules:
        """Answers another service. A refusal is part of the answer."""
        return await self.database.write(partial(self._answer, asked))

    def _answer(self, asked: _Request, tx: Tx) -> Schedules:
        key = (asked.account, asked.chat)
        try:
            if isinstance(asked, CancelSchedule):
                return Schedules(items=(self.cancel(tx, key, asked.id),))
            waiting = store.soonest_in_chat(tx, key, MAX_ASKED_PER_CHAT)
            if isinstance(asked, ListSchedules):
                return Schedules(items=tuple(waiting))
            if len(waiting) == MAX_ASKED_PER_CHAT and store.find(tx, _id_of(asked)) is None:
                raise BadInput("judge.schedules.too_many", n=MAX_ASKED_PER_CHAT)
            return Schedules(items=(self.make(tx, asked),))
        except BadInput as error:
            return Schedules(refusal=str(error))


def _id_of(asked: MakeSchedule) -> str:
    return store.id_of((asked.account, asked.chat), f"asked/{asked.key}")
