"""Make groups of the WeCom groups that were stored as private chats"""

import sqlalchemy as sa
from alembic import op

from yanshi_channels.wechat.wecom_repair import is_wecom_group, restore_senders

revision = "memory_0004"
down_revision = "memory_0003"


def upgrade() -> None:
    restore_senders(op.get_bind(), "items", "id")
    standings = [sa.column("indexed_as", sa.Integer), sa.column("embedded_as", sa.Integer)]
    items = sa.table("items", sa.column("chat"), sa.column("in_group", sa.Boolean), *standings)
    theirs = items.update().where(is_wecom_group(items.c.chat))
    op.execute(theirs.values(in_group=True))
    # An index holds each item's audience, so the items wait to be indexed again.
    for standing in standings:
        op.execute(theirs.where(standing > 0).values({standing.name: 0}))
