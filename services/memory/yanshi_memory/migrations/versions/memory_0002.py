"""Lease each index"""

import sqlalchemy as sa
from alembic import op

revision = "memory_0002"
down_revision = "memory_0001"


def upgrade() -> None:
    with op.batch_alter_table("indexes", schema=None) as batch_op:
        batch_op.add_column(sa.Column("holder", sa.String(), nullable=True))
        batch_op.add_column(
            sa.Column(
                "lease_until_ms",
                sa.BigInteger().with_variant(sa.Integer(), "sqlite"),
                nullable=True,
            )
        )
