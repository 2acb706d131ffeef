"""Keep each draft with its check"""

import sqlalchemy as sa
from alembic import op

revision = "responder_0003"
down_revision = "responder_0002"


def upgrade() -> None:
    with op.batch_alter_table("turns", schema=None) as batch_op:
        batch_op.add_column(sa.Column("attempts", sa.JSON(none_as_null=True), nullable=True))
