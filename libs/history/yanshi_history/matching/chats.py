"""Looks up the chats and imports of a running Yanshi."""

from collections.abc import Sequence

from yanshi_contracts.ingest.browsing import ListedChat
from yanshi_contracts.ingest.history import NO_LIVE_CHAT, looks_like_an_id
from yanshi_contracts.ingest.imports import ListedImport
from yanshi_history.formats.wechat.chat_ids import names_a_group
from yanshi_history.tasks.archive import Archive
from yanshi_history.tasks.chat_names import chats_called, is_chat, the_one_of

_CHATS_AT_ONCE = 100


class Chats:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive

    def is_group(self, chat: str) -> bool:
        return (
            names_a_group(chat) if chat.startswith(NO_LIVE_CHAT) else self._archive.is_group(chat)
        )

    def names_of(self, ids: Sequence[str]) -> dict[str, str]:
        """Returns what the owner calls these chats, where that is known."""
        names: dict[str, str] = {}
        for start in range(0, len(ids), _CHATS_AT_ONCE):
            names |= self._archive.client.call(
                "GET", self._archive.path("names"), id=ids[start : start + _CHATS_AT_ONCE]
            )
        return names

    def imports(self, chat: str | None = None) -> list[ListedImport]:
        """Returns the imports: all, or those in or moved from a chat."""
        where = {"chat": chat} if chat else {}
        return [
            ListedImport(**each)
            for each in self._archive.client.items(self._archive.path("imports"), **where)
        ]

    def chats_called(self, name: str) -> list[ListedChat]:
        return chats_called(self._archive.client, self._archive.account, name)

    def chat_to_join(self, wanted: str) -> str:
        """Returns the chat with this id or name. One that has yet to speak needs its id."""
        if is_chat(self._archive.client, self._archive.account, wanted):
            return wanted
        live = [chat for chat in self.chats_called(wanted) if not chat.id.startswith(NO_LIVE_CHAT)]
        return wanted if not live and looks_like_an_id(wanted) else the_one_of(live, wanted)
