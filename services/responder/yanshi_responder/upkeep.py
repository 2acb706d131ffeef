"""Erasure, retention and the backlog, over all of the responder's tables."""

from dataclasses import dataclass
from datetime import datetime
from functools import partial

from sqlalchemy import delete, update

from yanshi_contracts.audit import Standing
from yanshi_contracts.erasure import PersonErased
from yanshi_contracts.tools import ActionState
from yanshi_responder.actions import Actions
from yanshi_responder.store import TurnStore
from yanshi_responder.tables import actions, coachings, diaries, entries, reviews, turns
from yanshi_runtime.database.tables import holds
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.node import Node
from yanshi_runtime.owner_chat import within_reach

_BLANK_DIARIES = update(diaries).values(items=None, people=None)


@dataclass(frozen=True)
class Upkeep:
    node: Node
    store: TurnStore
    writes: Actions

    def standing(self, tx: Tx) -> Standing:
        under_way = tx.count(actions, actions.c.due_at <= self.node.clock.now())
        return Standing(backlog=tx.count(turns, turns.c.due_at.is_not(None)) + under_way)

    def erase(self, tx: Tx, erased: PersonErased) -> None:
        account, person = erased.account, erased.person
        in_reach = partial(within_reach, self.node.settings, account)
        self.store.erase(tx, erased)
        self.writes.blank(tx, in_reach(actions), holds(actions.c.people, person))
        about_them = (diaries.c.account == account, holds(diaries.c.people, person))
        tx.execute(_BLANK_DIARIES.where(*about_them))
        for table in (entries, coachings, reviews):
            tx.execute(delete(table).where(in_reach(table), holds(table.c.people, person)))

    def blank_old(self, tx: Tx, before: datetime) -> int:
        old = (actions.c.people.is_not(None), actions.c.at < before)
        tx.execute(
            _BLANK_DIARIES.where(diaries.c.people.is_not(None), diaries.c.day < before.date())
        )
        return self.store.blank_old(tx, before) or self.writes.blank(tx, *old)

    def settle_restore(self, tx: Tx) -> None:
        # One that was waiting in the backup may have been confirmed and run since.
        self.writes.end_open(tx, unstarted=ActionState.UNKNOWN)
