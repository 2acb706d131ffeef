"""Keep reasons as phrases, mark urgent sends, and give spent serials a table"""

import sqlalchemy as sa
from alembic import op

revision = "outbox_0003"
down_revision = "outbox_0002"


def upgrade() -> None:
    op.create_table(
        "spent_serials",
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("serial", sa.String(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("kind", "serial"),
    )
    with op.batch_alter_table("alerts", schema=None) as batch_op:
        batch_op.add_column(sa.Column("title_phrase", sa.JSON(none_as_null=True), nullable=True))
        batch_op.add_column(sa.Column("body_phrase", sa.JSON(none_as_null=True), nullable=True))

    with op.batch_alter_table("attempts", schema=None) as batch_op:
        batch_op.add_column(sa.Column("urgent", sa.Boolean(), nullable=True))

    with op.batch_alter_table("evidence", schema=None) as batch_op:
        batch_op.add_column(sa.Column("note_phrase", sa.JSON(none_as_null=True), nullable=True))

    with op.batch_alter_table("sends", schema=None) as batch_op:
        batch_op.add_column(sa.Column("urgent", sa.Boolean(), nullable=True))
        batch_op.add_column(sa.Column("reason_phrase", sa.JSON(none_as_null=True), nullable=True))

    # The serials were marks. A new database may not have that table yet.
    if sa.inspect(op.get_bind()).has_table("marks"):
        for kind in ("sign-in", "sign-out"):
            of_kind = f"FROM marks WHERE name LIKE '{kind} %'"
            serial = f"substr(name, {len(kind) + 2})"
            op.execute(f"INSERT INTO spent_serials SELECT '{kind}', {serial}, at {of_kind}")
            op.execute(f"DELETE {of_kind}")
