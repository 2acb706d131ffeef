"""Say why a memory was kept, and when the owner corrected it"""

import sqlalchemy as sa
from alembic import op

revision = "memory_0005"
down_revision = "memory_0004"


def upgrade() -> None:
    with op.batch_alter_table("memories", schema=None) as batch_op:
        batch_op.add_column(sa.Column("cause", sa.JSON(none_as_null=True), nullable=True))
        batch_op.add_column(sa.Column("corrected_at", sa.DateTime(timezone=True), nullable=True))
