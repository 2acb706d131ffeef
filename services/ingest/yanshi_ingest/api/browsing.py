"""The API for reading the archive."""

from typing import Annotated

from fastapi import APIRouter, Query
from sqlalchemy import select

from yanshi_contracts.common.base import Id, Page
from yanshi_contracts.ingest.browsing import MAX_IDS, ChatList, Conversation, Found
from yanshi_contracts.ingest.messages import ListedMessage
from yanshi_ingest.archive.groups import Groups
from yanshi_ingest.browsing.chat_list import chat_list
from yanshi_ingest.browsing.conversation import Side, stretch
from yanshi_ingest.browsing.names import names_of
from yanshi_ingest.browsing.search import search
from yanshi_ingest.browsing.shown import SHOWN, in_scope
from yanshi_ingest.tables import messages
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import BadInput
from yanshi_runtime.http.routing import Paging
from yanshi_runtime.service.context import ServiceContext

A = "/accounts/{account}"
_MAX_WORDS = 8

Ids = Annotated[list[Id], Query(max_length=MAX_IDS, default_factory=list)]
Limit = Annotated[int, Query(ge=1, le=1000)]
Cursor = Annotated[str, Query(pattern=r"^[0-9]{0,18}$")]


def add_routes(router: APIRouter, context: ServiceContext) -> None:
    read, groups = context.database.read, Groups(context.settings)

    @router.get(f"{A}/messages")
    async def list_messages(
        account: str, paging: Paging, id: Ids, chat: str | None = None
    ) -> Page[ListedMessage]:
        """The archive, in the order that it was written. `id` picks some of a chat's."""
        if id and not chat:
            raise BadInput("Give `chat` with `id`: an id names a message only within its chat.")

        def page(tx: Tx) -> Page[ListedMessage]:
            query = SHOWN.where(*in_scope(tx, account, chat))
            if id:
                named = select(messages.c.seq).filter_by(account=account, chat=chat)
                named = named.where(messages.c.id.in_(id)).correlate(None)
                query = SHOWN.where(messages.c.seq.in_(named))
            return paging.page(tx, query, ListedMessage)

        return await read(page)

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
            raise BadInput("Give only one of `before`, `after` and `around`.")
        side = given[0] if given else "before"
        return await read(lambda tx: stretch(tx, account, chat, side, sides[side], limit))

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
            raise BadInput(f"A search takes from 1 to {_MAX_WORDS} words.")
        below = int(cursor) if cursor else None
        return await read(lambda tx: search(tx, account, chat, words, below=below, limit=limit))
