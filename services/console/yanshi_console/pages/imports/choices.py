"""What the owner chooses when giving files: a chat, who they are, and the order of dates."""

from collections import Counter
from collections.abc import Iterable
from operator import itemgetter
from typing import Any

from yanshi_console.site.page_request import PageRequest
from yanshi_contracts.ingest.browsing import ListedChat
from yanshi_contracts.ingest.contacts import Contact
from yanshi_contracts.ingest.history import NO_LIVE_CHAT

_CHATS_OFFERED = 200
_HINT_CHARS = 14
_ID_CHARS = 4


async def recent_chats(request: PageRequest, limit: int = _CHATS_OFFERED) -> list[ListedChat]:
    return await request.api.items(request.at("chats"), ListedChat, limit=limit)


async def live_chats(request: PageRequest, limit: int = _CHATS_OFFERED) -> list[ListedChat]:
    return [c for c in await recent_chats(request, limit) if not c.id.startswith(NO_LIVE_CHAT)]


def answers(request: PageRequest) -> dict[str, Any]:
    """Returns what the owner has said of the files so far."""
    return {"me": request.query.getlist("me"), "date_order": request.query.get("date_order")}


def chat_options(
    request: PageRequest, chats: Iterable[ListedChat], *, in_group: bool
) -> dict[str, str]:
    """Returns a label for each live chat of the kind. Namesakes are told apart by a last line."""
    fitting = [c for c in chats if c.in_group == in_group and not c.id.startswith(NO_LIVE_CHAT)]
    uses = Counter(chat.name for chat in fitting)
    nameless = request.t("imports.nameless_chat")
    return {
        chat.id: chat.name
        if chat.name and uses[chat.name] == 1
        else f"{chat.name or nameless} “{chat.last.text[:_HINT_CHARS]}”"
        for chat in fitting
    }


async def member_options(request: PageRequest, chat: str) -> dict[str, str]:
    """Returns a label for each member of a group, with all the names that they have had."""
    names: dict[str, dict[str, None]] = {}
    for each in await request.api.items(request.at("chats", chat, "members"), Contact):
        names.setdefault(each.id, {}).update(dict.fromkeys(filter(None, (each.remark, each.name))))
    labels = {id: " / ".join(its) for id, its in names.items() if its}
    uses = Counter(labels.values())
    return {
        id: label if uses[label] == 1 else f"{label} (…{id[-_ID_CHARS:]})"
        for id, label in sorted(labels.items(), key=itemgetter(1))
    }
