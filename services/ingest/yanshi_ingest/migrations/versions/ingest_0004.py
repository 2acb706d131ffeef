"""Keep the number of archived messages"""

import sqlalchemy as sa
from alembic import op

revision = "ingest_0004"
down_revision = "ingest_0003"


def upgrade() -> None:
    op.create_table(
        "size_changes",
        sa.Column("seq", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("rows", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("seq"),
    )
    op.execute(
        'INSERT INTO size_changes ("rows") SELECT count(*) FROM messages HAVING count(*) > 0'
    )
