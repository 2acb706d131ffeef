"""For the revisions that put right the WeCom groups that 0.1.0 stored as private chats."""

import re
from typing import Any

import sqlalchemy as sa

_SENDER_PREFIX = re.compile(r"([A-Za-z0-9_.@-]+):\n")
_AT_ONCE = 1000


def is_wecom_group(chat: sa.ColumnElement[Any]) -> sa.ColumnElement[bool]:
    return chat.like("%@im.chatroom")


def restore_senders(connection: sa.Connection, table_name: str, key_name: str) -> None:
    """Give each line its sender, which was left at the head of its text."""
    table = sa.table(table_name, *map(sa.column, (key_name, "chat", "sender", "text")))
    key, c = table.c[key_name], table.c
    misread = sa.select(key, c.text).where(is_wecom_group(c.chat), c.sender == c.chat)
    after = 0
    while rows := connection.execute(
        misread.where(key > after).order_by(key).limit(_AT_ONCE)
    ).all():
        for number, text in rows:
            if prefix := _SENDER_PREFIX.match(text or ""):
                mended = table.update().values(sender=prefix[1], text=text[prefix.end() :])
                connection.execute(mended.where(key == number))
        after = rows[-1][0]
