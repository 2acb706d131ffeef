"""A chat's activity in SQL, with what was said in windows that never reached the rules."""

import json
from dataclasses import fields

from sqlalchemy import bindparam, select

from yanshi_judge.chats.store import Chat, ChatKey, place, put_state
from yanshi_judge.tables import lines
from yanshi_judge.verdicts import throttle
from yanshi_judge.verdicts.throttle import ChatActivity
from yanshi_runtime.database.transaction import Tx, dump_json

_RENAMED = {"replies_over_share": "lead", "droppable_run": "yielding"}
_STORED = {_RENAMED.get(each.name, each.name): each.name for each in fields(ChatActivity)}
"""Each key of the stored JSON, and its field."""
_BY_SOMEONE_ELSE = (
    select(lines.c.seq)
    .where(lines.c.chat == bindparam("chat"), lines.c.account == bindparam("account"))
    .where(lines.c.seq > bindparam("after"))
    .where(lines.c.sender != bindparam("sender"), lines.c.sender != "")
    .limit(1)
)


def activity_of(tx: Tx, key: ChatKey, chat: Chat) -> ChatActivity:
    stored = json.loads(chat.pulse or "{}")
    activity = ChatActivity(**{_STORED.get(name, name): value for name, value in stored.items()})
    is_joined = activity.alone_with and tx.row(
        _BY_SOMEONE_ELSE, **place(key), after=activity.answered_seq, sender=activity.alone_with
    )
    return throttle.after_joining(activity) if is_joined else activity


def keep(tx: Tx, key: ChatKey, activity: ChatActivity) -> None:
    stored = {stored_name: getattr(activity, name) for stored_name, name in _STORED.items()}
    put_state(tx, key, pulse=dump_json(stored))
