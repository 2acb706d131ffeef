"""The judge's own copy of what was said, from which snapshots are made."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import bindparam, select

from yanshi_contracts.messages import MessageArchived, Origin
from yanshi_contracts.sends import SendSettled, SendState
from yanshi_judge.chats import ChatKey
from yanshi_judge.tables import lines, waiting
from yanshi_runtime.database.transaction import AnyRow, Tx
from yanshi_runtime.erasure import Tombstones

IS_WAITING = (
    select(waiting.c.seq)
    .where(*(waiting.c[key] == lines.c[key] for key in ("chat", "account", "id")))
    .exists()
)

_FROM_PEOPLE = (Origin.OTHER, Origin.OWNER)
_ORIGINS_OF_SENDS = {SendState.SENT: Origin.TWIN, SendState.UNKNOWN: Origin.UNSURE}
_SHOWN = ("id", "sender", "sender_name", "origin", "at", "text", "addressed")
_LATEST = (
    select(*(lines.c[name] for name in (*_SHOWN, "in_group", "sources", "archived_at")))
    .where(lines.c.chat == bindparam("chat"), lines.c.account == bindparam("account"), ~IS_WAITING)
    .order_by(lines.c.seq.desc())
    .limit(bindparam("limit"))
)


def is_addressed(message: MessageArchived) -> bool:
    return not message.from_me and (message.mentions_me or not message.in_group)


def add_heard(
    tx: Tx,
    messages: Sequence[MessageArchived],
    switched_on: Collection[ChatKey],
    tombstones: Tombstones,
) -> list[MessageArchived]:
    """Returns those that are new and need a window."""
    # The twin's lines come from `add_said`, which has them before the chat's next turn.
    by_key = {(m.account, m.chat, m.id): m for m in messages if m.origin in _FROM_PEOPLE}
    rows = [_heard_row(m, key[:2] in switched_on, tombstones) for key, m in by_key.items()]
    new = set(map(tuple, tx.insert_new(lines, rows, "account", "chat", "id", "needs_cover")))
    return [message for key, message in by_key.items() if (*key, True) in new]


def add_said(tx: Tx, sends: Sequence[SendSettled]) -> None:
    tombstones = Tombstones.load(tx)
    rows = [
        {
            "account": send.account,
            "chat": send.chat,
            "id": send.message or send.send,
            "in_group": None,
            "sender": "",
            "sender_name": "",
            "origin": _ORIGINS_OF_SENDS[send.state],
            "text": send.text,
            "sources": send.answers,
            "at": send.at,
            "archived_at": send.opened_at,
            "addressed": False,
            "needs_cover": False,
        }
        for send in sends
        if send.state in _ORIGINS_OF_SENDS
        and not tombstones.covers(send.account, send.answers, send.opened_at)
    ]
    tx.insert_new(lines, rows)


def around(tx: Tx, key: ChatKey, window: Sequence[str], context: int) -> Sequence[AnyRow]:
    """A window's lines and at least `context` others, oldest first. None of the next window's."""
    limit = len(window) + context
    while True:
        rows = tx.rows(_LATEST, account=key[0], chat=key[1], limit=limit)
        if len(rows) < limit or {row.id for row in rows}.issuperset(window):
            return rows[::-1]
        # A flood of replayed messages came in after the window's.
        limit *= 4


def _heard_row(message: MessageArchived, is_on: bool, tombstones: Tombstones) -> dict[str, Any]:
    erased = tombstones.covers_message(message)
    return {
        "account": message.account,
        "chat": message.chat,
        "id": message.id,
        "in_group": message.in_group,
        "sender": message.sender,
        "sender_name": "" if erased else message.sender_name,
        "origin": message.origin,
        "text": None if erased else message.text,
        "sources": message.sources or None,
        "at": message.at,
        "archived_at": message.archived_at,
        "addressed": is_addressed(message),
        "needs_cover": is_on and not message.from_me,
    }
