"""Count the embedding model's tokens"""

import sqlalchemy as sa
from alembic import op

revision = "memory_0003"
down_revision = "memory_0002"


def upgrade() -> None:
    op.create_table(
        "embedding_spent",
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("tokens", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.PrimaryKeyConstraint("day"),
    )
