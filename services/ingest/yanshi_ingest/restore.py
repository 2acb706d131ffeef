"""What a restore does to ingest's tables."""

from sqlalchemy import func, select

from yanshi_contracts.common.erasure import Act, WordsWithdrawn
from yanshi_ingest.receiving import login_store
from yanshi_ingest.tables import messages
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.service.restore import MAX_HORIZON_LEAD, ReadReplaced, Restore


def on_restore(tx: Tx, read_replaced: ReadReplaced, restore: Restore) -> None:
    # An endpoint whose clock runs ahead may have dated an answered message after now.
    plausible = messages.c.at < restore.horizon + MAX_HORIZON_LEAD
    newest = select(func.max(messages.c.at)).where(plausible)
    if newest_at := read_replaced(lambda replaced: replaced.scalar(newest)):
        restore.horizon = max(restore.horizon, newest_at)
    # Not through the journal: the first callback is already routed by its app id.
    for login in restore.newer_logins:
        login_store.note_identified(tx, login)


def revokes_in(tx: Tx) -> set[WordsWithdrawn]:
    """Returns an act for each revoke in the archive, since one from 0.1 left no tombstone."""
    m = messages.c
    notices = select(m.account, m.chat, m.revokes, m.at).where(m.revokes.is_not(None))
    return {
        WordsWithdrawn(kind=Act.REVOKE, account=account, chat=chat, message=message, at=at)
        for account, chat, message, at in tx.connection.execute(notices)
    }
