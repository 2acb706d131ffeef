"""What the owner chooses when giving files: a chat, who they are, and the order of dates."""

from typing import Any

from yanshi_console.site.visit import Visit
from yanshi_contracts.ingest.browsing import ListedChat
from yanshi_contracts.ingest.history import NO_LIVE_CHAT

_CHATS_OFFERED = 200


async def recent_chats(visit: Visit, limit: int = _CHATS_OFFERED) -> list[ListedChat]:
    return await visit.api.items(visit.at("chats"), ListedChat, limit=limit)


async def live_chats(visit: Visit, limit: int = _CHATS_OFFERED) -> list[ListedChat]:
    return [c for c in await recent_chats(visit, limit) if not c.id.startswith(NO_LIVE_CHAT)]


def answers(visit: Visit) -> dict[str, Any]:
    """What the owner has said of the files so far."""
    return {"me": visit.query.getlist("me"), "date_order": visit.query.get("date_order")}
