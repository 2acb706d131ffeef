"""Which chats are groups: by their ids where those tell, and else as their decoder stated."""

from collections.abc import Collection, Iterable

from sqlalchemy import select

from yanshi_channels.decoding.decoded import Decoded
from yanshi_ingest.tables import groups
from yanshi_runtime.channels import app_of
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.settings.root import Settings


class Groups:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def note(self, tx: Tx, heard: Iterable[tuple[str, Decoded]]) -> None:
        """Store the groups among these accounts' messages that their ids do not show."""
        stated = {(account, said.chat) for account, said in heard if said.in_group}
        rows = [
            {"account": account, "chat": chat}
            for account, chat in sorted(stated)
            if app_of(self._settings, account).group_by_id(chat) is None
        ]
        if rows:
            tx.insert_new(groups, rows)

    def among(self, tx: Tx, account: str, chats: Collection[str]) -> set[str]:
        """Returns the chats that are groups."""
        group_by_id = app_of(self._settings, account).group_by_id
        found = {chat for chat in chats if group_by_id(chat)}
        if untold := {chat for chat in chats if group_by_id(chat) is None}:
            stored = tx.rows(select(groups.c.chat).where(groups.c.account == account))
            found |= untold & {chat for (chat,) in stored}
        return found

    def has(self, tx: Tx, account: str, chat: str) -> bool:
        return bool(self.among(tx, account, [chat]))
