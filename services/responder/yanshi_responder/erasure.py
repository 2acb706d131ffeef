"""Erasure, retention and the backlog, over all of the responder's tables."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from sqlalchemy import Table, select, update

from yanshi_contracts.common.audit import BacklogReport
from yanshi_contracts.common.erasure import Act, WordsWithdrawn
from yanshi_contracts.responder.diary import Item
from yanshi_contracts.responder.tools import ActionState
from yanshi_responder import tables
from yanshi_responder.replies.store import BLANK as BLANK_TURN
from yanshi_responder.replies.store import TurnStore
from yanshi_responder.tables import actions, coachings, diaries, entries, reviews, turns
from yanshi_responder.tools.writes.actions import BLANK as BLANK_ACTION
from yanshi_responder.tools.writes.actions import Actions
from yanshi_runtime.database.tables import json_contains
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.declarations import Condition, Declaration, Exempt, ListedByChat, Words
from yanshi_runtime.erasure.eraser import Privacy
from yanshi_runtime.service.context import ServiceContext

TABLES: tuple[Declaration, ...] = (
    Words(turns, BLANK_TURN, people=("people",), expires_by="opened_at"),
    Exempt(tables.calls, "Its rows go with the words of their turn."),
    Words(actions, BLANK_ACTION, people=("people",), expires_by="at"),
    ListedByChat(actions),
    Words(entries, None, people=("people", "chat"), expires_by=None),
    Words(coachings, None, people=("people",), expires_by=None),
    Words(reviews, None, people=("people",), expires_by=None),
    Words(tables.repeated, None, people=("person",), expires_by=None),
    # An act takes single items out of a day.
    Words(diaries, {"people": None, "items": None}, people=(), expires_by="day"),
)


@dataclass(frozen=True)
class Upkeep:
    context: ServiceContext
    store: TurnStore
    writes: Actions

    def standing(self, tx: Tx) -> BacklogReport:
        under_way = tx.count(actions, actions.c.due_at <= self.context.clock.now())
        return BacklogReport(backlog=tx.count(turns, turns.c.due_at.is_not(None)) + under_way)

    def privacy(self) -> Privacy:
        # Blanking a turn or an action also ends its job.
        ending: dict[Table, Callable[[Tx, Condition], object]] = {
            turns: self.store.blank,
            actions: self.writes.blank,
        }
        declared = [
            replace(each, clear_with=ending.get(each.table)) if isinstance(each, Words) else each
            for each in TABLES
        ]
        return Privacy(tables=declared, begin=_take_out_of_diaries)

    def settle_restore(self, tx: Tx) -> None:
        # One that was waiting in the backup may have been confirmed and run since.
        self.writes.end_open(tx, unstarted=ActionState.UNKNOWN)


def _take_out_of_diaries(tx: Tx, act: WordsWithdrawn) -> None:
    if act.kind is Act.BLOCK or act.memory:
        return
    named = json_contains(diaries.c["items"], act.person or act.message)
    for diary in tx.rows(select(diaries).where(diaries.c.account == act.account, named)):
        items = [Item.model_validate(each) for each in diary._mapping["items"]]
        kept = [item for item in items if not _rests_on(item, act)]
        people = sorted({person for item in kept for person in item.people})
        rest = update(diaries).where(diaries.c.seq == diary.seq)
        tx.execute(rest.values(items=kept or None, people=people or None))


def _rests_on(item: Item, act: WordsWithdrawn) -> bool:
    if act.chat not in ("", item.chat):
        return False
    heard_at = item.people.get(act.person)
    return act.message in item.messages or (heard_at is not None and heard_at <= act.at)
