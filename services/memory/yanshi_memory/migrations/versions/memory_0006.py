"""Keep each chat's circle"""

import sqlalchemy as sa
from alembic import op

revision = "memory_0006"
down_revision = "memory_0005"


def upgrade() -> None:
    with op.batch_alter_table("chats", schema=None) as batch_op:
        batch_op.add_column(sa.Column("circle", sa.String(), nullable=True))
