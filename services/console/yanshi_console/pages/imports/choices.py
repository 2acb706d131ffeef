"""What the owner chooses when giving files: a chat, who they are, and the order of dates."""

from typing import Any

from yanshi_console.site.page_request import PageRequest
from yanshi_contracts.ingest.browsing import ListedChat
from yanshi_contracts.ingest.history import NO_LIVE_CHAT

_CHATS_OFFERED = 200


async def recent_chats(request: PageRequest, limit: int = _CHATS_OFFERED) -> list[ListedChat]:
    return await request.api.items(request.at("chats"), ListedChat, limit=limit)


async def live_chats(request: PageRequest, limit: int = _CHATS_OFFERED) -> list[ListedChat]:
    return [c for c in await recent_chats(request, limit) if not c.id.startswith(NO_LIVE_CHAT)]


def answers(request: PageRequest) -> dict[str, Any]:
    """What the owner has said of the files so far."""
    return {"me": request.query.getlist("me"), "date_order": request.query.get("date_order")}
