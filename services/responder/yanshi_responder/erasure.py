"""What each of the responder's tables holds, from which erasure and retention follow."""

from collections.abc import Callable
from dataclasses import replace

from sqlalchemy import Table

from yanshi_contracts.common.erasure import Act
from yanshi_responder import tables
from yanshi_responder.diary.store import remove_withdrawn
from yanshi_responder.replies.store import BLANK as BLANK_TURN
from yanshi_responder.replies.store import TurnStore
from yanshi_responder.tables import actions, coachings, diaries, entries, reviews, turns
from yanshi_responder.tools.writes.store import BLANK as BLANK_ACTION
from yanshi_responder.tools.writes.store import ActionStore
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.declarations import Condition, Declaration, Exempt, ListedByChat, Words
from yanshi_runtime.erasure.eraser import Privacy

_NOTED = (Act.ERASURE, Act.REVOKE)

TABLES: tuple[Declaration, ...] = (
    Words(turns, BLANK_TURN, people=("people",), expires_by="opened_at"),
    Exempt(tables.calls, "Its rows go with the words of their turn."),
    Words(actions, BLANK_ACTION, people=("people",), expires_by="at"),
    ListedByChat(actions),
    Words(entries, None, people=("people", "chat"), expires_by=None),
    Words(coachings, None, people=("people",), expires_by=None, acts=_NOTED, message="messages"),
    Words(reviews, None, people=("people",), expires_by=None, acts=_NOTED, message="messages"),
    Words(tables.repeated, None, people=("person",), expires_by=None),
    # An act takes single items out of a day.
    Words(diaries, {"people": None, "items": None}, people=(), expires_by="day"),
)


def privacy(turn_store: TurnStore, action_store: ActionStore) -> Privacy:
    """Returns the declarations, with the stores that also end a job when they blank its row."""
    ending: dict[Table, Callable[[Tx, Condition], object]] = {
        turns: turn_store.blank,
        actions: action_store.blank,
    }
    declared = [
        replace(each, clear_with=ending.get(each.table)) if isinstance(each, Words) else each
        for each in TABLES
    ]
    return Privacy(tables=declared, begin=remove_withdrawn)
