"""Date the refusal of a reply token"""

import sqlalchemy as sa
from alembic import op

revision = "outbox_0002"
down_revision = "outbox_0001"


def upgrade() -> None:
    op.add_column(
        "reply_tokens", sa.Column("refused_at", sa.DateTime(timezone=True), nullable=True)
    )
    op.drop_column("reply_tokens", "stale")
