"""The owner's chat may be on another account, and still speak of this one's people."""

from sqlalchemy import ColumnElement, Table, and_, or_

from yanshi_runtime.settings.root import Settings


def within_reach(settings: Settings, account: str, table: Table) -> ColumnElement[bool]:
    """The rows that an erasure in this account looks at."""
    named = settings.accounts[account].owner_chat if account in settings.accounts else None
    other, _, chat = (named or "/").partition("/")
    return or_(table.c.account == account, and_(table.c.account == other, table.c.chat == chat))
