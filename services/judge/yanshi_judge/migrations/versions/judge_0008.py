"""Add lessons and style notes"""

import sqlalchemy as sa
from alembic import op

revision = "judge_0008"
down_revision = "judge_0007"


def upgrade() -> None:
    op.create_table(
        "lesson_terms",
        sa.Column("term", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("lesson", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.PrimaryKeyConstraint("term", "lesson"),
        sqlite_with_rowid=False,
    )
    with op.batch_alter_table("lesson_terms", schema=None) as batch_op:
        batch_op.create_index("lesson_terms_by_lesson", ["lesson"], unique=False)

    op.create_table(
        "lessons",
        sa.Column("seq", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("run", sa.String(), nullable=False),
        sa.Column("account", sa.String(), nullable=False),
        sa.Column("chat", sa.String(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("heard", sa.String(), nullable=False),
        sa.Column("draft", sa.String(), nullable=True),
        sa.Column("answer", sa.String(), nullable=True),
        sa.Column("people", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("sources", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("heard_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("seq"),
    )
    with op.batch_alter_table("lessons", schema=None) as batch_op:
        batch_op.create_index("lessons_by_chat", ["chat", "account", "seq"], unique=False)
        batch_op.create_index("lessons_by_time", ["at"], unique=False)
        batch_op.create_index("lessons_key", ["id"], unique=True)

    op.create_table(
        "style_notes",
        sa.Column("seq", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("account", sa.String(), nullable=False),
        sa.Column("chat", sa.String(), nullable=False),
        sa.Column("text", sa.String(), nullable=False),
        sa.Column("replaces", sa.String(), nullable=True),
        sa.Column("item", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("is_accepted", sa.Boolean(), nullable=False),
        sa.Column("people", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("sources", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("seq"),
    )
    with op.batch_alter_table("style_notes", schema=None) as batch_op:
        batch_op.create_index("style_notes_by_chat", ["chat", "account", "seq"], unique=False)

    op.create_table(
        "style_studies",
        sa.Column("seq", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("account", sa.String(), nullable=False),
        sa.Column("chat", sa.String(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("seq"),
    )
    with op.batch_alter_table("style_studies", schema=None) as batch_op:
        batch_op.create_index("style_studies_by_chat", ["chat", "account", "at"], unique=False)

    op.create_table(
        "twin_turns",
        sa.Column("run", sa.String(), nullable=False),
        sa.Column("account", sa.String(), nullable=False),
        sa.Column("chat", sa.String(), nullable=False),
        sa.Column("opened_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("week", sa.Date(), nullable=False),
        sa.Column("ending", sa.String(), nullable=False),
        sa.Column("draft", sa.String(), nullable=True),
        sa.Column("people", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("response", sa.String(), nullable=True),
        sa.Column("nearness", sa.Float(), nullable=True),
        sa.PrimaryKeyConstraint("run"),
    )
    with op.batch_alter_table("twin_turns", schema=None) as batch_op:
        batch_op.create_index("twin_turns_by_chat", ["chat", "account", "opened_at"], unique=False)
        batch_op.create_index("twin_turns_by_time", ["opened_at"], unique=False)

    op.create_table(
        "unlearnt", sa.Column("id", sa.String(), nullable=False), sa.PrimaryKeyConstraint("id")
    )
