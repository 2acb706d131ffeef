"""Create the responder's tables"""

import sqlalchemy as sa
from alembic import op

revision = "responder_0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "calls",
        sa.Column("run", sa.String(), nullable=False),
        sa.Column("fence", sa.Integer(), nullable=False),
        sa.Column("calls", sa.JSON(none_as_null=True), nullable=False),
        sa.PrimaryKeyConstraint("run", "fence"),
    )
    op.create_table(
        "turns",
        sa.Column("due_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column(
            "lease_until_ms", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False
        ),
        sa.Column("fence", sa.Integer(), nullable=False),
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("account", sa.String(), nullable=False),
        sa.Column("opened_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("granted", sa.String(), nullable=True),
        sa.Column("people", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("draft", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("gate", sa.JSON(none_as_null=True), nullable=True),
        sa.PrimaryKeyConstraint("id"),
    )
    with op.batch_alter_table("turns", schema=None) as batch_op:
        batch_op.create_index(
            "turns_due",
            ["due_at", "lease_until_ms"],
            unique=False,
            sqlite_where=sa.text("due_at IS NOT NULL"),
            postgresql_where=sa.text("due_at IS NOT NULL"),
        )
        batch_op.create_index(
            "turns_with_text",
            ["opened_at"],
            unique=False,
            sqlite_where=sa.text("people IS NOT NULL"),
            postgresql_where=sa.text("people IS NOT NULL"),
        )
