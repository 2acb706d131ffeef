"""Make groups of the WeCom groups that were stored as private chats"""

import sqlalchemy as sa
from alembic import op

from yanshi_channels.wechat.wecom_repair import is_wecom_group, restore_senders

revision = "judge_0004"
down_revision = "judge_0003"


def upgrade() -> None:
    restore_senders(op.get_bind(), "lines", "seq")
    lines = sa.table("lines", sa.column("chat"), sa.column("in_group", sa.Boolean))
    heard = (is_wecom_group(lines.c.chat), lines.c.in_group.is_not(None))
    op.execute(lines.update().where(*heard).values(in_group=True))
