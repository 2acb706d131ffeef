"""Add a run's likelihood"""

import sqlalchemy as sa
from alembic import op

revision = "judge_0009"
down_revision = "judge_0008"


def upgrade() -> None:
    with op.batch_alter_table("runs", schema=None) as batch_op:
        batch_op.add_column(sa.Column("likelihood", sa.JSON(none_as_null=True), nullable=True))
