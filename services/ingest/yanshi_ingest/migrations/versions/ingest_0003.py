"""Give the lines of WeCom groups their senders"""

from alembic import op

from yanshi_channels.wechat.wecom_repair import restore_senders

revision = "ingest_0003"
down_revision = "ingest_0002"


def upgrade() -> None:
    restore_senders(op.get_bind(), "messages", "seq")
