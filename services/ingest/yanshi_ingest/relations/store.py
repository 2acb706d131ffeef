"""Reads from the archive what the guesses rest on."""

from datetime import timedelta

from sqlalchemy import bindparam, func, select

from yanshi_contracts.ingest.browsing import ListedChat
from yanshi_contracts.ingest.messages import Kind, Origin
from yanshi_ingest.contacts.store import ITSELF
from yanshi_ingest.relations.guessing import Evidence
from yanshi_ingest.tables import contacts, messages
from yanshi_runtime.database.transaction import Tx

_LATEST_LINES = 600
_LINE_CHARS = 60

_m, _c = messages.c, contacts.c
_IN_CHAT = (_m.account == bindparam("account"), _m.chat == bindparam("chat"))
_FIRST = select(_m.at, _m.imported).where(*_IN_CHAT).order_by(_m.at).limit(1)
_LATEST = (
    select(_m.origin, _m.kind, func.substr(_m.text, 1, _LINE_CHARS).label("text"))
    .where(*_IN_CHAT, _m.erased_at.is_(None))
    .order_by(_m.at.desc())
    .limit(_LATEST_LINES)
)
_REMARK = select(_c.remark).where(
    _c.account == bindparam("account"), _c.chat == ITSELF, _c.id == bindparam("chat")
)


def evidence_of(tx: Tx, account: str, chat: ListedChat) -> Evidence:
    place = {"account": account, "chat": chat.id}
    latest = () if chat.in_group else tx.rows(_LATEST, **place)
    first = tx.row(_FIRST, **place)
    # An export names a chat by the owner's remark. A live name is no evidence: anyone can be 妈妈.
    exported_name = chat.name if first and first.imported else ""
    return Evidence(
        chat=chat.id,
        name=chat.name,
        remark=tx.scalar(_REMARK, **place) or exported_name,
        in_group=chat.in_group,
        messages=chat.messages,
        known_for=chat.last.at - first.at if first else timedelta(),
        own_lines=[
            text for origin, kind, text in latest if origin == Origin.OWNER and kind == Kind.TEXT
        ],
    )
