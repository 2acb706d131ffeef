"""Keep a record of each import"""

from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import op

from yanshi_contracts.ingest.history import name_id

revision = "ingest_0006"
down_revision = "ingest_0005"

_BIG = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_TIME = sa.DateTime(timezone=True)
_LOOSE_LINES = """
INSERT INTO imports (account, chat, fingerprint, file, at, lines, first_at, last_at, finished,
    certainty, marks_own, has_ids, moved_from)
SELECT account, chat, '', '', :now, count(*), min(at), max(at), true, 'chosen', false, false, ''
FROM messages WHERE imported AND erased_at IS NULL GROUP BY account, chat
"""
_HOLD_THEM = """
INSERT INTO imported_lines (held_by, message)
SELECT imports.seq, messages.seq FROM imports JOIN messages USING (account, chat)
WHERE imported AND erased_at IS NULL
"""
_LINKED_NAMES = """
SELECT DISTINCT account, chat, name, sender_name FROM links JOIN messages USING (account, chat)
WHERE sender = person AND imported AND sender_name != ''
"""
_LABEL = """
UPDATE links SET label = :sender_name WHERE account = :account AND chat = :chat AND name = :name
"""


def upgrade() -> None:
    op.create_index("messages_in_order", "messages", ["account", "chat", "at", "seq"])
    op.drop_index("messages_by_time", table_name="messages")
    op.add_column("links", sa.Column("label", sa.String(), server_default="", nullable=False))
    op.create_table(
        "imports",
        sa.Column("seq", _BIG, nullable=False),
        sa.Column("account", sa.String(), nullable=False),
        sa.Column("chat", sa.String(), nullable=False),
        sa.Column("fingerprint", sa.String(), nullable=False),
        sa.Column("file", sa.String(), nullable=False),
        sa.Column("at", _TIME, nullable=False),
        sa.Column("lines", _BIG, nullable=False),
        sa.Column("first_at", _TIME, nullable=True),
        sa.Column("last_at", _TIME, nullable=True),
        sa.Column("finished", sa.Boolean(), nullable=False),
        sa.Column("certainty", sa.String(), nullable=False),
        sa.Column("marks_own", sa.Boolean(), nullable=False),
        sa.Column("has_ids", sa.Boolean(), nullable=False),
        sa.Column("moved_from", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("seq"),
        sqlite_autoincrement=True,
    )
    op.create_index("imports_key", "imports", ["account", "chat", "fingerprint"], unique=True)
    op.create_table(
        "imported_lines",
        sa.Column("held_by", _BIG, nullable=False),
        sa.Column("message", _BIG, nullable=False),
        sa.PrimaryKeyConstraint("held_by", "message"),
        sqlite_with_rowid=False,
    )
    now = sa.bindparam("now", datetime.now(UTC), type_=_TIME)
    op.execute(sa.text(_LOOSE_LINES).bindparams(now))
    op.execute(_HOLD_THEM)
    op.create_index("imported_lines_by_message", "imported_lines", ["message"])
    connection = op.get_bind()
    for link in connection.execute(sa.text(_LINKED_NAMES)).all():
        if link.name == name_id(link.chat, link.sender_name):
            connection.execute(sa.text(_LABEL), link._asdict())
