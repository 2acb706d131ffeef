"""Add the inbox"""

import sqlalchemy as sa
from alembic import op

revision = "judge_0007"
down_revision = "judge_0006"


def upgrade() -> None:
    op.create_table(
        "inbox_items",
        sa.Column(
            "seq",
            sa.BigInteger().with_variant(sa.Integer(), "sqlite"),
            autoincrement=False,
            nullable=False,
        ),
        sa.Column("account", sa.String(), nullable=False),
        sa.Column("chat", sa.String(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("cause", sa.String(), nullable=False),
        sa.Column("messages", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("people", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("run", sa.String(), nullable=True),
        sa.Column("occasion", sa.String(), nullable=True),
        sa.Column("detail", sa.String(), nullable=True),
        sa.Column("attachment", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("tool", sa.String(), nullable=True),
        sa.Column("becomes", sa.String(), nullable=True),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("heard_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("updated_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("lapse_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("tell_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("told_as", sa.String(), nullable=True),
        sa.Column("alert_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("alerts", sa.Integer(), nullable=False),
        sa.Column("closed_as", sa.String(), nullable=True),
        sa.Column("closed_at", sa.DateTime(timezone=True), nullable=True),
        sa.PrimaryKeyConstraint("seq"),
    )
    with op.batch_alter_table("inbox_items", schema=None) as batch_op:
        batch_op.create_index("inbox_items_by_chat", ["chat", "account", "seq"], unique=False)
        batch_op.create_index(
            "inbox_items_open",
            ["kind", "account", "seq"],
            unique=False,
            sqlite_where=sa.text("closed_as IS NULL"),
            postgresql_where=sa.text("closed_as IS NULL"),
        )
        batch_op.create_index(
            "inbox_items_to_alert",
            ["alert_at"],
            unique=False,
            sqlite_where=sa.text("alert_at IS NOT NULL"),
            postgresql_where=sa.text("alert_at IS NOT NULL"),
        )
        batch_op.create_index(
            "inbox_items_to_lapse",
            ["lapse_at"],
            unique=False,
            sqlite_where=sa.text("lapse_at IS NOT NULL"),
            postgresql_where=sa.text("lapse_at IS NOT NULL"),
        )
        batch_op.create_index(
            "inbox_items_to_tell",
            ["tell_at"],
            unique=False,
            sqlite_where=sa.text("tell_at IS NOT NULL"),
            postgresql_where=sa.text("tell_at IS NOT NULL"),
        )

    op.create_table(
        "inbox_numbers",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("last", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "notices",
        sa.Column("run", sa.String(), nullable=False),
        sa.Column("account", sa.String(), nullable=False),
        sa.Column("chat", sa.String(), nullable=False),
        sa.Column("numbers", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("message", sa.String(), nullable=True),
        sa.Column("opening", sa.String(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("is_pending", sa.Boolean(), nullable=True),
        sa.PrimaryKeyConstraint("run"),
    )
    with op.batch_alter_table("notices", schema=None) as batch_op:
        batch_op.create_index("notices_by_message", ["message"], unique=False)
        batch_op.create_index("notices_by_opening", ["opening"], unique=False)
        batch_op.create_index("notices_by_time", ["chat", "account", "at"], unique=False)
        batch_op.create_index(
            "notices_pending",
            ["is_pending"],
            unique=False,
            sqlite_where=sa.text("is_pending IS NOT NULL"),
            postgresql_where=sa.text("is_pending IS NOT NULL"),
        )

    op.create_table(
        "owner_sends",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("content", sa.String(), nullable=False),
        sa.Column("run", sa.String(), nullable=False),
        sa.Column("account", sa.String(), nullable=False),
        sa.Column("chat", sa.String(), nullable=True),
        sa.Column("text", sa.String(), nullable=True),
        sa.Column("people", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    with op.batch_alter_table("owner_sends", schema=None) as batch_op:
        batch_op.create_index(
            "owner_sends_pending",
            ["chat"],
            unique=False,
            sqlite_where=sa.text("chat IS NOT NULL"),
            postgresql_where=sa.text("chat IS NOT NULL"),
        )

    op.create_table(
        "suspected",
        sa.Column("message", sa.String(), nullable=False),
        sa.Column("chat", sa.String(), nullable=False),
        sa.Column("account", sa.String(), nullable=False),
        sa.Column("due_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("message", "chat", "account"),
    )
    with op.batch_alter_table("chats", schema=None) as batch_op:
        batch_op.add_column(sa.Column("owner_seen_at", sa.DateTime(timezone=True), nullable=True))
        batch_op.add_column(
            sa.Column("owner_away_until", sa.DateTime(timezone=True), nullable=True)
        )
    _number_the_drafts()


def _number_the_drafts() -> None:
    """Gives each undecided draft an item with its number, and starts the numbers after the last."""
    op.execute(
        "INSERT INTO inbox_items (seq, account, chat, kind, cause, messages, people, run, version,"
        " heard_at, at, updated_at, lapse_at, told_as, alerts)"
        " SELECT d.seq, d.account, d.chat, 'draft', 'drafted', r.messages, d.people, d.run, 1,"
        " d.opened_at, d.at, d.at, d.expires_at, 'draft', 0"
        " FROM drafts AS d JOIN runs AS r ON r.id = d.run"
        " WHERE d.state = 'waiting' AND d.bubbles IS NOT NULL"
    )
    op.execute("INSERT INTO inbox_numbers (id, last) SELECT 1, COALESCE(MAX(seq), 0) FROM drafts")
