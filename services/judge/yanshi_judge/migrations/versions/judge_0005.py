"""Keep a run's reason as a phrase"""

import sqlalchemy as sa
from alembic import op

revision = "judge_0005"
down_revision = "judge_0004"


def upgrade() -> None:
    with op.batch_alter_table("runs", schema=None) as batch_op:
        batch_op.add_column(sa.Column("reason_phrase", sa.JSON(none_as_null=True), nullable=True))
