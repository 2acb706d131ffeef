"""Give a waiting call its number in the inbox"""

import sqlalchemy as sa
from alembic import op

revision = "responder_0004"
down_revision = "responder_0003"


def upgrade() -> None:
    with op.batch_alter_table("actions", schema=None) as batch_op:
        batch_op.add_column(
            sa.Column("item", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=True)
        )
