"""The API for reading the archive."""

from typing import Annotated

from fastapi import APIRouter, Query

from yanshi_contracts.common.base import MAX_IDS, Id, Page
from yanshi_contracts.ingest.browsing import ChatList, Conversation, Found
from yanshi_contracts.ingest.messages import ListedMessage
from yanshi_ingest.archive.group_store import Groups
from yanshi_ingest.browsing.chat_store import chat_list
from yanshi_ingest.browsing.conversation_store import Side, read_conversation
from yanshi_ingest.browsing.name_store import names_of
from yanshi_ingest.browsing.search_store import search
from yanshi_ingest.browsing.store import listing
from yanshi_runtime.database.base import Database
from yanshi_runtime.errors import BadInput
from yanshi_runtime.http.routing import Paging

A = "/accounts/{account}"
_MAX_WORDS = 8

Ids = Annotated[list[Id], Query(max_length=MAX_IDS, default_factory=list)]
Limit = Annotated[int, Query(ge=1, le=1000)]
Cursor = Annotated[str, Query(pattern=r"^[0-9]{0,18}$")]


def add_routes(router: APIRouter, database: Database, groups: Groups) -> None:
    read = database.read

    @router.get(f"{A}/messages")
    async def list_messages(
        account: str, paging: Paging, id: Ids, chat: str | None = None
    ) -> Page[ListedMessage]:
        """The archive, in the order that it was written. `id` picks some of a chat's."""
        if id and not chat:
            raise BadInput("ingest.api.id_needs_chat")
        return await read(lambda tx: paging.page(tx, listing(tx, account, chat, id), ListedMessage))

    @router.get(f"{A}/chats")
    async def list_chats(
        account: str,
        id: Ids,
        q: Annotated[str, Query(max_length=200)] = "",
        limit: Limit = 100,
        cursor: Cursor = "",
    ) -> ChatList:
        """The chats in the archive, or those whose name or id holds `q`."""
        skip = int(cursor or 0)
        return await read(
            lambda tx: chat_list(
                tx, groups, account, name=q.strip(), ids=id, skip=skip, limit=limit
            )
        )

    @router.get(f"{A}/names")
    async def get_names(account: str, id: Ids, chat: Id | None = None) -> dict[str, str]:
        """What these people or groups are called, where that is known."""
        return await read(lambda tx: names_of(tx, groups, account, id, chat))

    @router.get(f"{A}/chats/{{chat:path}}/conversation")
    async def get_conversation(
        account: str,
        chat: Id,
        before: Id | None = None,
        after: Id | None = None,
        around: Id | None = None,
        limit: Limit = 100,
    ) -> Conversation:
        """A chat's last messages by time, or those beside the one with this id."""
        sides: dict[Side, str | None] = {"before": before, "after": after, "around": around}
        given = [side for side, anchor in sides.items() if anchor]
        if len(given) > 1:
            raise BadInput("ingest.api.one_side")
        side = given[0] if given else "before"
        return await read(lambda tx: read_conversation(tx, account, chat, side, sides[side], limit))

    @router.get(f"{A}/search")
    async def search_messages(
        account: str,
        q: Annotated[str, Query(max_length=200)],
        chat: Id | None = None,
        limit: Limit = 100,
        cursor: Cursor = "",
    ) -> Found:
        """Messages that hold every word of `q`. Follow `next`, even from an empty page."""
        if not 0 < len(words := q.split()) <= _MAX_WORDS:
            raise BadInput("ingest.api.search_words", most=_MAX_WORDS)
        below = int(cursor) if cursor else None
        return await read(lambda tx: search(tx, account, chat, words, below=below, limit=limit))
