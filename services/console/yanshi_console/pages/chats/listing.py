"""A page of chats, each with its settings."""

from dataclasses import dataclass

from yanshi_console.site.parts import Down, part
from yanshi_console.site.visit import Visit
from yanshi_contracts.ingest.browsing import ChatList, ListedChat, SetChat
from yanshi_contracts.judge.chats import ACCOUNT_DEFAULTS

_PAGE = 40


@dataclass(frozen=True)
class Listed:
    chats: dict[str, ListedChat | None]
    """None for a chat that has settings, and nothing in the archive."""
    settings: dict[str, SetChat] | Down
    next: str | None
    total: int | None


async def read_list(visit: Visit) -> Listed:
    api, query = visit.api, visit.query
    paging = {"limit": _PAGE, "cursor": query.get("cursor")}
    if mode := query.get("mode"):
        own = await api.page(visit.at("settings"), SetChat, mode=mode, **paging)
        settings = {each.chat: each for each in own.items if each.chat != ACCOUNT_DEFAULTS}
        ids = list(settings)
        known = await api.items(visit.at("chats"), ListedChat, id=ids) if ids else []
        chats: dict[str, ListedChat | None] = {each.id: each for each in known}
        return Listed(chats | {id: None for id in ids if id not in chats}, settings, own.next, None)
    page = await api.get(visit.at("chats"), ChatList, q=query.get("name"), **paging)
    chats = {each.id: each for each in page.items}
    found = await part(api.items(visit.at("settings"), SetChat, chat=[ACCOUNT_DEFAULTS, *chats]))
    by_chat = found if isinstance(found, Down) else {each.chat: each for each in found}
    return Listed(chats, by_chat, page.next, page.total)
