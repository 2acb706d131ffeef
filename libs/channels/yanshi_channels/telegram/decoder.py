"""Reads a frame of the driver's: one update, with the bot that heard it and the time."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from yanshi_channels.decoding.decoded import (
    Decoded,
    DecodedItem,
    Fields,
    Me,
    Unreadable,
    exact_id,
    moment,
    quoting,
    shown,
    with_raw_if_unknown,
)
from yanshi_channels.telegram import ids
from yanshi_channels.telegram.contents import Json, contents, name_of
from yanshi_contracts.ingest.contacts import Contact
from yanshi_contracts.ingest.messages import ChatMoved, Kind

_MESSAGES = ("message", "edited_message", "business_message", "edited_business_message")
_NOTICES = (Kind.SYSTEM, Kind.JOIN, Kind.LEAVE)


class _Bot(NamedTuple):
    id: str
    handle: str
    """Its @username, in lower case."""


def decode(payload: Any, me: Me) -> Sequence[DecodedItem]:
    update, at = payload["update"], payload["at"]
    bot = _Bot(exact_id(payload["bot"]["id"]), f"@{payload['bot']['username']}".lower())
    for key in _MESSAGES:
        if key in update:
            is_business, is_edit = "business" in key, key.startswith("edited")
            return _message(update[key], bot, is_business=is_business, is_edit=is_edit)
    if "deleted_business_messages" in update:
        return _deletions(update["deleted_business_messages"], at)
    if "callback_query" in update:
        return [_press(update["callback_query"], at)]
    raise Unreadable("channels.decoding.unknown_event")


def _message(message: Json, bot: _Bot, *, is_business: bool, is_edit: bool) -> list[DecodedItem]:
    # A message that is ephemeral, or only scheduled, has the number 0 and so no key.
    if not message["message_id"]:
        return []
    chat = _chat_id(message["chat"], is_business=is_business)
    fields = contents(message, bot.id)
    fields |= _author(message, chat, bot, is_business=is_business)
    if fields.get("kind") in _NOTICES and ids.is_group(chat):
        fields |= {"sender": chat, "sender_name": "", "automated": False, "from_me": False}
        fields |= {"from_bot": False, "moved": _move(message, chat)}
    said = Decoded(
        id=ids.message_id(chat, exact_id(message["message_id"])),
        chat=chat,
        in_group=ids.is_group(chat),
        at=moment(message["date"]),
        edited=is_edit,
        mentions_me=ids.is_group(chat) and _mentions(message, bot),
        topic=exact_id(message["message_thread_id"]) if message.get("is_topic_message") else None,
        self_id=bot.id,
        **fields | _quote(message, chat, bot),
    )
    name = name_of(message["chat"])
    named = Contact(id=chat, name=f"{name} (bot)" if chat.startswith(ids.BOT_CHAT) else name)
    return [named, *with_raw_if_unknown(said)]


def _chat_id(chat: Json, *, is_business: bool) -> str:
    is_with_bot = chat["type"] == "private" and not is_business
    return ids.BOT_CHAT + exact_id(chat["id"]) if is_with_bot else exact_id(chat["id"])


def _sender_of(message: Json) -> Json:
    """Returns who wrote a message. Beside a `sender_chat`, `from` is a shared stand-in."""
    sender: Json = message.get("sender_chat") or message.get("from") or message["chat"]
    return sender


def _author(message: Json, chat: str, bot: _Bot, *, is_business: bool) -> Fields:
    sender = _sender_of(message)
    id = exact_id(sender["id"])
    is_owners_side = is_business and id != chat
    through = message.get("sender_business_bot")
    is_ours = id == bot.id or bool(is_owners_side and through and str(through["id"]) == bot.id)
    is_machine = sender.get("is_bot") or message.get("is_automatic_forward")
    is_untyped = bool(through or message.get("is_from_offline"))
    return {
        "sender": id,
        "sender_name": name_of(sender),
        "from_me": is_owners_side or is_ours,
        "from_bot": is_ours,
        "is_untyped": is_owners_side and is_untyped,
        # A friend's own away message, or their own twin, would answer any reply.
        "automated": not is_ours and bool(is_machine or is_untyped or ids.is_automated(id)),
    }


def _mentions(message: Json, bot: _Bot) -> bool:
    """Whether an entity names the bot. The same letters without an entity are no mention."""
    text = message.get("text") or message.get("caption") or ""
    units = text.encode("utf-16-le", errors="surrogatepass")
    for entity in message.get("entities") or message.get("caption_entities") or ():
        start, end = 2 * entity["offset"], 2 * (entity["offset"] + entity["length"])
        words = units[start:end].decode("utf-16-le", errors="replace").lower()
        match entity["type"]:
            case "mention" if words == bot.handle:
                return True
            case "bot_command" if words.endswith(bot.handle):
                return True
            case "text_mention" if str(entity["user"]["id"]) == bot.id:
                return True
    return False


def _quote(message: Json, chat: str, bot: _Bot) -> Fields:
    earlier = message.get("reply_to_message")
    # In a topic, each line that is no reply is given the topic's opening as one.
    if not earlier or "forum_topic_created" in earlier:
        return {}
    sender, id = _sender_of(earlier), ids.message_id(chat, exact_id(earlier["message_id"]))
    # The sender may have picked a part, which could lie beyond what is kept of the whole.
    text = message.get("quote", {}).get("text") or contents(earlier, bot.id)["text"]
    fields = quoting(id, exact_id(sender["id"]), name_of(sender), text)
    return fields | {"addresses_me": str(sender["id"]) == bot.id}


def _move(message: Json, chat: str) -> ChatMoved | None:
    if "migrate_to_chat_id" in message:
        return ChatMoved(old=chat, new=exact_id(message["migrate_to_chat_id"]))
    if "migrate_from_chat_id" in message:
        return ChatMoved(old=exact_id(message["migrate_from_chat_id"]), new=chat)
    return None


def _deletions(deleted: Json, at: int) -> list[DecodedItem]:
    """Returns one revoke for each id. Telegram says neither who deleted them, nor when."""
    chat = exact_id(deleted["chat"]["id"])
    return [
        Decoded(
            id=ids.message_id(chat, f"{number}:deleted"),
            chat=chat,
            in_group=False,
            sender=chat,
            at=moment(at),
            **shown(Kind.REVOKE, revokes=ids.message_id(chat, number)),
        )
        for number in map(exact_id, deleted["message_ids"])
    ]


def _press(query: Json, at: int) -> Decoded:
    """Returns a press as its presser's line. A second press has the same id, and so is dropped."""
    notice = query["message"]
    chat = _chat_id(notice["chat"], is_business=False)
    return Decoded(
        id=ids.message_id(
            chat, f"{exact_id(notice['message_id'])}:pressed:{query['data'].encode().hex()}"
        ),
        chat=chat,
        in_group=ids.is_group(chat),
        sender=exact_id(query["from"]["id"]),
        sender_name=name_of(query["from"]),
        text=query["data"],
        at=moment(at),
        addresses_me=True,
    )
