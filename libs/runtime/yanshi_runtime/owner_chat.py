"""The owner's chat may be on another account, and still speak of this one's people."""

from sqlalchemy import ColumnElement, Table, and_, or_

from yanshi_runtime.settings.root import Settings


def accounts_of(settings: Settings, owner_chat: tuple[str, str]) -> list[str]:
    """Those whose owner talks in this chat."""
    return [name for name in settings.accounts if settings.owner_chat_of(name) == owner_chat]


def within_reach(settings: Settings, scope: str, table: Table) -> ColumnElement[bool]:
    """The rows that an erasure looks at. `scope` is its `account`, which may name one chat."""
    named = (home for home in settings.owner_chats() if "/".join(home) == scope)
    other, chat = settings.owner_chat_of(scope) or next(named, ("", ""))
    return or_(table.c.account == scope, and_(table.c.account == other, table.c.chat == chat))
