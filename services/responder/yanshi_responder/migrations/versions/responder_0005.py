"""Keep which messages the coach's notes were made from"""

import sqlalchemy as sa
from alembic import op

revision = "responder_0005"
down_revision = "responder_0004"


def upgrade() -> None:
    for table in ("coachings", "reviews"):
        op.add_column(table, sa.Column("messages", sa.JSON(none_as_null=True), nullable=True))
