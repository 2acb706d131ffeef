"""Mark cued runs, and follow a schedule's turn"""

import sqlalchemy as sa
from alembic import op

revision = "judge_0002"
down_revision = "judge_0001"


def upgrade() -> None:
    with op.batch_alter_table("runs", schema=None) as batch_op:
        batch_op.add_column(
            sa.Column("cued", sa.Boolean(), server_default=sa.false(), nullable=False)
        )

    op.execute("UPDATE runs SET cued = TRUE WHERE trace = id")

    with op.batch_alter_table("schedules", schema=None) as batch_op:
        batch_op.add_column(sa.Column("run", sa.String(), nullable=True))
        batch_op.add_column(sa.Column("run_for", sa.DateTime(timezone=True), nullable=True))
        batch_op.add_column(sa.Column("failures", sa.Integer(), server_default="0", nullable=False))
        batch_op.create_index(
            "schedules_in_turn",
            ["run"],
            unique=False,
            sqlite_where=sa.text("run IS NOT NULL"),
            postgresql_where=sa.text("run IS NOT NULL"),
        )
