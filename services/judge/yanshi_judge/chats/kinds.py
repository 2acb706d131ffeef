"""Whether a chat is a group: by its id where that tells, and else as its decoder stated."""

from sqlalchemy import select

from yanshi_judge.tables import lines
from yanshi_runtime.channels import app_of
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.settings.root import Settings


def is_group(tx: Tx, settings: Settings, account: str, chat: str) -> bool:
    """A chat whose id does not tell counts as private until its first message."""
    if (by_id := app_of(settings, account).group_by_id(chat)) is not None:
        return by_id
    stated = select(lines.c.in_group).filter_by(account=account, chat=chat)
    newest = stated.where(lines.c.in_group.is_not(None)).order_by(lines.c.seq.desc())
    return bool(tx.scalar(newest.limit(1)))
