"""The responder's backlog."""

from yanshi_contracts.common.audit import BacklogReport
from yanshi_responder.tables import actions, turns
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.transaction import Tx


def backlog_report(clock: Clock, tx: Tx) -> BacklogReport:
    """Counts the open turns, and the actions that no longer wait for the owner."""
    open_turns = tx.count(turns, turns.c.due_at.is_not(None))
    due_actions = tx.count(actions, actions.c.due_at <= clock.now())
    return BacklogReport(backlog=open_turns + due_actions)
