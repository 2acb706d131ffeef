"""A page of chats, each with its settings."""

from dataclasses import dataclass

from yanshi_console.site.page_request import PageRequest
from yanshi_console.site.parts import Down, part
from yanshi_contracts.ingest.browsing import ChatList, ListedChat
from yanshi_contracts.judge.chats import ACCOUNT_DEFAULTS
from yanshi_contracts.judge.listings import SetChat

_PAGE = 40


@dataclass(frozen=True)
class ChatListing:
    chats: dict[str, ListedChat | None]
    """None for a chat that has settings, and nothing in the archive."""
    settings: dict[str, SetChat] | Down
    next: str | None
    total: int | None


async def read_list(request: PageRequest) -> ChatListing:
    api, query = request.api, request.query
    paging = {"limit": _PAGE, "cursor": query.get("cursor")}
    if mode := query.get("mode"):
        own = await api.page(request.at("settings"), SetChat, mode=mode, **paging)
        settings = {each.chat: each for each in own.items if each.chat != ACCOUNT_DEFAULTS}
        ids = list(settings)
        known = await api.items(request.at("chats"), ListedChat, id=ids) if ids else []
        chats: dict[str, ListedChat | None] = {each.id: each for each in known}
        return ChatListing(
            chats | {id: None for id in ids if id not in chats}, settings, own.next, None
        )
    page = await api.get(request.at("chats"), ChatList, q=query.get("name"), **paging)
    chats = {each.id: each for each in page.items}
    found = await part(api.items(request.at("settings"), SetChat, chat=[ACCOUNT_DEFAULTS, *chats]))
    by_chat = found if isinstance(found, Down) else {each.chat: each for each in found}
    return ChatListing(chats, by_chat, page.next, page.total)
