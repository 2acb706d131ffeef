"""Mark failed events that are being retried"""

import sqlalchemy as sa
from alembic import op

revision = "runtime_0002"
down_revision = "runtime_0001"


def upgrade() -> None:
    with op.batch_alter_table("set_aside", schema=None) as batch_op:
        batch_op.add_column(
            sa.Column("retrying", sa.Boolean(), server_default=sa.false(), nullable=False)
        )
