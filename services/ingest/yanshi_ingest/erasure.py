"""Whose words each of ingest's tables holds, from which erasure and retention follow."""

from sqlalchemy import func, select, update

from yanshi_contracts.common.erasure import Act, WordsWithdrawn
from yanshi_contracts.ingest.messages import Kind, Origin
from yanshi_ingest import tables
from yanshi_ingest.archive import size_store
from yanshi_ingest.tables import contacts, expected, gaps, messages, undecoded
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.declarations import Declaration, Exempt, Words
from yanshi_runtime.erasure.eraser import Privacy

_ARCHIVE = Words(
    messages,
    {"text": "", "sender_name": "", "sticker": None, "media": None, "erased_at": messages.c.at},
    people=("sender", "chat", "sources"),
    message="id",
    expires_by=None,
)
TABLES: tuple[Declaration, ...] = (
    _ARCHIVE,
    Words(expected, None, people=("chat", "answers"), expires_by=None),
    Words(contacts, None, people=("id",), expires_by=None),
    Words(undecoded, {"payload": ""}, people=(), expires_by="at"),
    Words(tables.pairings, None, people=("person",), expires_by="until"),
    # The digests in these two stay, to keep the erased out of a re-import.
    Words(tables.links, {"label": ""}, people=("person", "chat"), expires_by=None),
    Words(tables.imports, {"file": ""}, people=("chat",), expires_by=None),
    Exempt(tables.imported_lines, "It holds row numbers."),
    Exempt(tables.logins, "It holds the accounts' own logins."),
    Exempt(tables.unannounced, "It holds ranges of row numbers."),
    Exempt(tables.groups, "It holds the ids of groups."),
    Exempt(tables.size_changes, "It holds counts."),
    Exempt(gaps, "It holds moments."),
)


def begin(tx: Tx, act: WordsWithdrawn) -> None:
    if act.erases_person:
        # What could not be read does not say whose it is, other than by holding their id.
        names_them = func.replace(undecoded.c.payload, act.person, "") != undecoded.c.payload
        theirs = update(undecoded).where(undecoded.c.account == act.account, names_them)
        tx.execute(theirs.values(payload=""))
    elif act.kind is Act.REVOKE:
        _mark_revoked(tx, act)


def _mark_revoked(tx: Tx, act: WordsWithdrawn) -> None:
    """Adds a hidden notice of a revoke, which a restored archive may lack."""
    m = messages.c
    here = (m.account == act.account, m.chat == act.chat)
    original = tx.row(select(messages).where(*here, m.id == act.message))
    if original is None or original.origin in (Origin.TWIN, Origin.UNSURE):
        return
    if not tx.count(messages, *here, m.revokes == act.message):
        kept = {name: value for name, value in original._mapping.items() if name != "seq"}
        blank = {"text": "", "sender_name": "", "sticker": None, "media": None, "erased_at": act.at}
        notice = {"id": f"revoke:{act.message}", "kind": Kind.REVOKE, "revokes": act.message}
        size_store.note_change(tx, len(tx.insert_new(messages, [kept | blank | notice], "seq")))


PRIVACY = Privacy(tables=TABLES, begin=begin)
