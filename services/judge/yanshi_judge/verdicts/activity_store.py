"""Reads a chat's pulse, with what was said in windows that never reached the rules."""

from sqlalchemy import bindparam, select

from yanshi_judge.chats.store import Chat, ChatKey, place
from yanshi_judge.tables import lines
from yanshi_judge.verdicts import throttle
from yanshi_judge.verdicts.throttle import ChatActivity
from yanshi_runtime.database.transaction import Tx

_BY_SOMEONE_ELSE = (
    select(lines.c.seq)
    .where(lines.c.chat == bindparam("chat"), lines.c.account == bindparam("account"))
    .where(lines.c.seq > bindparam("after"))
    .where(lines.c.sender != bindparam("sender"), lines.c.sender != "")
    .limit(1)
)


def pulse_of(tx: Tx, key: ChatKey, chat: Chat) -> ChatActivity:
    pulse = ChatActivity.parse(chat.pulse)
    is_joined = pulse.alone_with and tx.row(
        _BY_SOMEONE_ELSE, **place(key), after=pulse.answered_seq, sender=pulse.alone_with
    )
    return throttle.after_joining(pulse) if is_joined else pulse
