"""Whether a chat is a group: by its id where that tells, and else as its decoder stated."""

from yanshi_judge.chats.store import stated_as_group
from yanshi_runtime.channels import app_of
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.settings.root import Settings


def is_group(tx: Tx, settings: Settings, account: str, chat: str) -> bool:
    """Returns whether a chat is a group. If its id does not tell, it is private until it speaks."""
    if (by_id := app_of(settings, account).group_by_id(chat)) is not None:
        return by_id
    return stated_as_group(tx, (account, chat))
