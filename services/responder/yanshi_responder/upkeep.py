"""Erasure, retention and the backlog, over all of the responder's tables."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import delete

from yanshi_contracts.audit import Standing
from yanshi_contracts.erasure import PersonErased
from yanshi_contracts.tools import ActionState
from yanshi_responder.actions import Actions
from yanshi_responder.store import TurnStore
from yanshi_responder.tables import actions, entries, turns
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.tables import holds
from yanshi_runtime.database.transaction import Tx


@dataclass(frozen=True)
class Upkeep:
    clock: Clock
    store: TurnStore
    writes: Actions

    def standing(self, tx: Tx) -> Standing:
        under_way = tx.count(actions, actions.c.due_at <= self.clock.now())
        return Standing(backlog=tx.count(turns, turns.c.due_at.is_not(None)) + under_way)

    def erase(self, tx: Tx, erased: PersonErased) -> None:
        account, person = erased.account, erased.person
        self.store.erase(tx, erased)
        self.writes.blank(tx, actions.c.account == account, holds(actions.c.people, person))
        for table in (entries,):
            tx.execute(
                delete(table).where(table.c.account == account, holds(table.c.people, person))
            )

    def blank_old(self, tx: Tx, before: datetime) -> int:
        old = (actions.c.people.is_not(None), actions.c.at < before)
        return self.store.blank_old(tx, before) or self.writes.blank(tx, *old)

    def settle_restore(self, tx: Tx) -> None:
        # One that was waiting in the backup may have been confirmed and run since.
        self.writes.end_open(tx, unstarted=ActionState.UNKNOWN)
