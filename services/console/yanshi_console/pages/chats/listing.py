"""A page of chats, each with its settings."""

from collections.abc import Iterable
from dataclasses import dataclass

from yanshi_console.pages.chats.settings_form import read_settings
from yanshi_console.site.page_request import PageRequest
from yanshi_console.site.parts import Down, part
from yanshi_contracts.ingest.browsing import ChatList, ListedChat
from yanshi_contracts.judge.chats import ACCOUNT_DEFAULTS
from yanshi_contracts.judge.listings import SetChat

_PAGE = 40
_MAX_PAGES_READ = 10


@dataclass(frozen=True)
class ChatListing:
    chats: dict[str, ListedChat | None]
    """None for a chat that has settings, and nothing in the archive."""
    settings: dict[str, SetChat] | Down
    next: str | None
    total: int | None = None


async def read_list(request: PageRequest) -> ChatListing:
    mode = request.query.get("mode")
    if not mode:
        return await _by_name(request, request.query.get("name", "").strip())
    defaults = await read_settings(request.api, request.account, ACCOUNT_DEFAULTS)
    if mode == defaults.mode:
        return await _in_default_mode(request, mode)
    return await _with_own_mode(request, mode, request.query.get("cursor"))


async def _by_name(request: PageRequest, name: str) -> ChatListing:
    cursor = request.query.get("cursor")
    page = await request.api.get(request.at("chats"), ChatList, q=name, limit=_PAGE, cursor=cursor)
    chats: dict[str, ListedChat | None] = {each.id: each for each in page.items}
    if name and not cursor:
        built_in = request.channel.app.built_in_names
        chats |= await _archived(request, [id for id in built_in if name in built_in[id]])
    total = page.total + len(chats) - len(page.items)
    return ChatListing(chats, await part(_settings(request, chats)), page.next, total)


async def _with_own_mode(request: PageRequest, mode: str, cursor: str | None) -> ChatListing:
    address = request.at("settings")
    page = await request.api.page(address, SetChat, mode=mode, limit=_PAGE, cursor=cursor)
    settings = {each.chat: each for each in page.items if each.chat != ACCOUNT_DEFAULTS}
    return ChatListing(await _archived(request, list(settings)), settings, page.next)


async def _in_default_mode(request: PageRequest, mode: str) -> ChatListing:
    """Lists the archive's chats in this mode, and after the last, those only set to the mode."""
    chats: dict[str, ListedChat | None] = {}
    settings: dict[str, SetChat] = {}
    cursor = request.query.get("cursor")
    for _ in range(_MAX_PAGES_READ):
        page = await request.api.page(request.at("chats"), ListedChat, limit=_PAGE, cursor=cursor)
        settings |= await _settings(request, (each.id for each in page.items))
        chats |= {each.id: each for each in page.items if settings[each.id].mode == mode}
        cursor = page.next
        if cursor is None or len(chats) >= _PAGE:
            break
    if cursor is None:
        own = await _with_own_mode(request, mode, None)
        chats |= {id: None for id, chat in own.chats.items() if chat is None}
        settings |= await _settings(request, own.chats)
    return ChatListing(chats, settings, cursor)


async def _archived(request: PageRequest, ids: list[str]) -> dict[str, ListedChat | None]:
    found = await request.api.items(request.at("chats"), ListedChat, id=ids) if ids else []
    chats: dict[str, ListedChat | None] = {each.id: each for each in found}
    return chats | {id: None for id in ids if id not in chats}


async def _settings(request: PageRequest, ids: Iterable[str]) -> dict[str, SetChat]:
    found = await request.api.items(request.at("settings"), SetChat, chat=[ACCOUNT_DEFAULTS, *ids])
    return {each.chat: each for each in found}
