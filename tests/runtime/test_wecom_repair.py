"""A WeCom group that 0.1.0 stored as a private chat becomes a group, and its lines get senders."""

from datetime import UTC, datetime

import pytest
from alembic import command
from sqlalchemy import MetaData, Table, create_engine, select

from yanshi_contracts.common.base import Service
from yanshi_runtime.database.migrate import alembic_config

WECOM, FRIEND, TEXT = "92233@im.chatroom", "wxid_lin", "wxid_bo:\n几点截单"
BLANKS = {str: "", int: 1, bool: False, datetime: datetime.now(UTC)}


@pytest.mark.parametrize(
    ("service", "name", "more"),
    [
        (Service.INGEST, "messages", {}),
        (Service.JUDGE, "lines", {"in_group": True}),
        (Service.MEMORY, "items", {"in_group": True, "indexed_as": 0, "embedded_as": None}),
    ],
)
def test_a_wecom_group_is_put_right_and_a_private_chat_is_left(service, name, more):
    with create_engine("sqlite://").begin() as connection:
        config = alembic_config(service, connection)
        command.upgrade(config, f"{service}_0001")
        table = Table(name, MetaData(), autoload_with=connection)
        needed = [each for each in table.c if not (each.nullable or each.primary_key)]
        blank = {each.name: BLANKS[each.type.python_type] for each in needed}
        blank |= {"in_group": False} if more else {}
        for chat in (WECOM, FRIEND):
            connection.execute(table.insert(), blank | {"chat": chat, "sender": chat, "text": TEXT})
        command.upgrade(config, "heads")
        table = Table(name, MetaData(), autoload_with=connection)
        rows = {row.chat: row._asdict() for row in connection.execute(select(table))}

    assert rows[WECOM] == rows[WECOM] | {"sender": "wxid_bo", "text": "几点截单", **more}
    assert rows[FRIEND] == rows[FRIEND] | {"sender": FRIEND, "text": TEXT}
    assert not rows[FRIEND].get("in_group")
