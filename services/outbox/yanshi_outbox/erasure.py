"""What each of the outbox's tables holds, from which erasure and retention follow."""

from sqlalchemy import delete, select

from yanshi_outbox import tables
from yanshi_outbox.tables import alerts, downloads, evidence, reply_tokens, sends
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.declarations import Condition, Declaration, Exempt, ListedByChat, Words

_HAS_EVIDENCE = sends.c.id.in_(select(evidence.c.send).correlate(None))


def _drop_evidence(tx: Tx, old_sends: Condition) -> None:
    tx.execute(delete(evidence).where(evidence.c.send.in_(select(sends.c.id).where(old_sends))))


TABLES: tuple[Declaration, ...] = (
    Words(sends, {"text": "", "bubble": None}, people=("chat", "answers"), expires_by=None),
    Words(sends, None, ("chat",), "settled_at", only=[_HAS_EVIDENCE], clear_with=_drop_evidence),
    ListedByChat(sends, messages=("message",)),
    Words(alerts, None, people=("people",), expires_by="at"),
    Words(reply_tokens, None, people=("person",), expires_by=None),
    Exempt(downloads, "`Downloads.erase` ends the rows, which name the files that are to go."),
    Exempt(evidence, "Its notes name messages. They go when a send is old, or its chat is erased."),
    Exempt(tables.attempts, "It holds the times of a day's sends, which the caps count."),
    Exempt(tables.rate_slots, "It holds moments."),
    Exempt(tables.logins, "`Logins.erase` takes a person out of a login's chats."),
    Exempt(tables.sockets, "It holds cursors."),
    Exempt(tables.spent_serials, "It holds random serials, for 15 days."),
    Exempt(tables.chats, "It holds modes, and is never listed."),
)
