"""Give each tombstone a kind and a scope"""

import sqlalchemy as sa
from alembic import op

revision = "runtime_0003"
down_revision = "runtime_0002"

_KEY = ("message", "kind", "account", "chat", "person", "memory")
_SUBJECTS = {"old": "yanshi.event.person.erased.v1", "new": "yanshi.event.words.withdrawn.v1"}


def upgrade() -> None:
    moment = sa.DateTime(timezone=True)
    old = sa.table("tombstones", sa.column("account"), sa.column("person"), sa.column("at", moment))
    rows = op.get_bind().execute(sa.select(old)).all()
    op.drop_table("tombstones")
    tombstones = op.create_table(
        "tombstones",
        *(sa.Column(name, sa.String(), nullable=False) for name in _KEY),
        sa.Column("at", moment, nullable=False),
        sa.Column("finished_at", moment, nullable=True),
        sa.PrimaryKeyConstraint(*_KEY),
    )
    op.create_index("tombstones_finished", "tombstones", ["finished_at"], unique=False)
    op.bulk_insert(
        tombstones,
        [
            _scope(account) | {"person": person, "at": at, "finished_at": at}
            for account, person, at in rows
        ],
    )
    for statement in (
        "UPDATE journal SET subject = :new WHERE subject = :old",
        "UPDATE set_aside SET what = :new WHERE what = :old",
    ):
        op.execute(sa.text(statement).bindparams(**_SUBJECTS))


def _scope(stored: str) -> dict[str, str]:
    """It was `ACCOUNT`, `ACCOUNT/CHAT` or `ACCOUNT/forgotten`."""
    account, _, rest = stored.partition("/")
    kind, chat = ("forget", "") if rest == "forgotten" else ("erasure", rest)
    return {"message": "", "memory": "", "kind": kind, "account": account, "chat": chat}
