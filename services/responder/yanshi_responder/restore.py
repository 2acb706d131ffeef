"""What a restore does to the responder's work."""

from yanshi_contracts.responder.tools import ActionState
from yanshi_responder.tools.writes.store import ActionStore
from yanshi_runtime.database.transaction import Tx


def settle_restore(actions: ActionStore, tx: Tx) -> None:
    """Ends each open action as `unknown`: it may have been confirmed and run since the backup."""
    actions.end_open(tx, unstarted=ActionState.UNKNOWN)
