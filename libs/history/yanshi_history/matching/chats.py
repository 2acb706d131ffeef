"""Looks up the chats and imports of a running Yanshi."""

from collections.abc import Sequence

from yanshi_contracts.ingest.browsing import ListedChat
from yanshi_contracts.ingest.history import NO_LIVE_CHAT, looks_like_an_id
from yanshi_contracts.ingest.imports import ListedImport
from yanshi_history.formats.wechat.chat_ids import names_a_group
from yanshi_history.tasks.archive import Archive
from yanshi_runtime.errors import SetupError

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
        """Returns the chats with just this name or remark."""
        if not name:
            return []
        contacts = self._archive.client.call("GET", self._archive.path("contacts"), q=name)["items"]
        ids = [each["id"] for each in contacts if name in (each["name"], each["remark"])]
        chats = [
            c
            for c in self._archive.client.call("GET", self._archive.path("chats"), q=name)["items"]
            if c["name"] == name
        ]
        chats += (
            self._archive.client.call("GET", self._archive.path("chats"), id=ids)["items"]
            if ids
            else []
        )
        return list({each["id"]: ListedChat(**each) for each in chats}.values())

    def chat_to_join(self, wanted: str) -> str:
        """Returns the chat with this id or name. One that has yet to speak needs its id."""
        if self._archive.page(chat=wanted, limit=1)["items"]:
            return wanted
        live = [
            chat.id for chat in self.chats_called(wanted) if not chat.id.startswith(NO_LIVE_CHAT)
        ]
        return wanted if not live and looks_like_an_id(wanted) else self._the_one_of(wanted, live)

    def _the_one_of(self, wanted: str, found: Sequence[str]) -> str:
        if len(found) > 1:
            raise SetupError("history.matching.several_called", name=wanted, ids=found)
        if not found:
            raise SetupError("history.matching.no_chat", account=self._archive.account, name=wanted)
        return found[0]
