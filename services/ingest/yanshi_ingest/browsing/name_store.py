"""What the owner would call chats and people. No model is shown these: they include remarks."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, ScalarSelect, select

from yanshi_ingest.archive.group_store import Groups
from yanshi_ingest.browsing.store import each_of
from yanshi_ingest.contacts.store import ITSELF
from yanshi_ingest.tables import contacts, messages
from yanshi_runtime.database.transaction import Tx

_RECENT_LINES = 5000

_m, _c = messages.c, contacts.c


def names_of(
    tx: Tx, groups: Groups, account: str, ids: Collection[str], chat: str | None = None
) -> dict[str, str]:
    """Returns the known names by id. In `chat`, a member has the name that the group sees."""
    listed = select(_c.id, _c.chat, _c.name, _c.remark).where(_c.account == account)
    places = [ITSELF, chat] if chat else [ITSELF]

    def among(some: Collection[str]) -> ColumnElement[bool]:
        """As one value: with thousands, a plan that PostgreSQL reuses compares each with each."""
        return _c.id.in_(select(each_of(tx, list(some))))

    rows = tx.rows(listed.where(_c.chat.in_(places), among(ids)).order_by(_c.chat))
    names = {row.id: row.name for row in rows if row.name}
    names |= {row.id: row.remark for row in rows if row.remark}

    group_ids = groups.among(tx, account, ids)

    def unnamed() -> list[str]:
        return [id for id in ids if id not in names and id not in group_ids]

    if chat and unnamed():
        names |= _as_signed_lately(tx, account, chat, unnamed())
    if unnamed():
        names |= _as_signed_in_private(tx, account, unnamed())
    if unnamed():
        names |= {r.id: r.name for r in tx.rows(listed.where(among(unnamed()), _c.name != ""))}
    return names


def _as_signed_lately(tx: Tx, account: str, chat: str, ids: list[str]) -> dict[str, str]:
    recent = select(_m.sender, _m.sender_name, _m.at).where(_m.account == account, _m.chat == chat)
    lines = recent.order_by(_m.at.desc()).limit(_RECENT_LINES).subquery().c
    theirs = select(lines.sender, lines.sender_name).where(
        lines.sender.in_(ids), lines.sender_name != ""
    )
    return {row.sender: row.sender_name for row in tx.rows(theirs.order_by(lines.at))}


def _as_signed_in_private(tx: Tx, account: str, ids: list[str]) -> dict[str, str]:
    chat = each_of(tx, ids)
    rows = tx.rows(select(chat, _last_signature(account, chat)))
    return {id: name for id, name in rows if name}


def _last_signature(account: str, chat: ColumnElement[str]) -> ScalarSelect[str]:
    signed = select(_m.sender_name).where(
        _m.account == account, _m.chat == chat, ~_m.from_me, _m.sender_name != ""
    )
    return signed.order_by(_m.at.desc()).limit(1).scalar_subquery()
