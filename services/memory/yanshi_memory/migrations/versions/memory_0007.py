"""Keep why learning stopped as a phrase"""

import sqlalchemy as sa
from alembic import op

revision = "memory_0007"
down_revision = "memory_0006"


def upgrade() -> None:
    with op.batch_alter_table("chats", schema=None) as batch_op:
        batch_op.add_column(sa.Column("error_phrase", sa.JSON(none_as_null=True), nullable=True))

    with op.batch_alter_table("studies", schema=None) as batch_op:
        batch_op.add_column(sa.Column("error_phrase", sa.JSON(none_as_null=True), nullable=True))
