"""Note the phrases that the twin has repeated"""

import sqlalchemy as sa
from alembic import op

revision = "responder_0002"
down_revision = "responder_0001"


def upgrade() -> None:
    op.create_table(
        "repeated",
        sa.Column("phrase", sa.String(), nullable=False),
        sa.Column("account", sa.String(), nullable=False),
        sa.Column("person", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("phrase", "account", "person"),
    )
