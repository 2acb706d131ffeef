"""Count each sender's calls for the owner"""

import sqlalchemy as sa
from alembic import op

revision = "judge_0003"
down_revision = "judge_0002"


def upgrade() -> None:
    op.create_table(
        "callers",
        sa.Column("caller", sa.String(), nullable=False),
        sa.Column("told_at", sa.JSON(none_as_null=True), nullable=False),
        sa.PrimaryKeyConstraint("caller"),
    )
