"""Reads a frame of the driver's: one event, with what the driver knew when it came.

`bot` is the bot's id, `at` the time, `chat` the chat of a recall, and `name` a new sender's name.
"""

from collections.abc import Sequence
from typing import Any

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
from yanshi_channels.lark import is_group
from yanshi_channels.lark.contents import Json, contents
from yanshi_contracts.ingest.contacts import MAX_NAME_CHARS, Contact
from yanshi_contracts.ingest.messages import Joined, Kind
from yanshi_runtime.errors import BadInput

MESSAGE = "im.message.receive_v1"
RECALL = "im.message.recalled_v1"
PRESS = "card.action.trigger"

_MEMBER_CHANGES = {
    "im.chat.member.bot.added_v1": Kind.JOIN,
    "im.chat.member.user.added_v1": Kind.JOIN,
    "im.chat.member.bot.deleted_v1": Kind.LEAVE,
    "im.chat.member.user.deleted_v1": Kind.LEAVE,
    "im.chat.member.user.withdrawn_v1": Kind.LEAVE,
}
_NOISE = ("im.message.message_read_v1", "im.message.reaction.", "im.chat.")


def decode(payload: Any, me: Me) -> Sequence[DecodedItem]:
    type, event = payload["header"]["event_type"], payload["event"]
    if type == MESSAGE:
        return _message(event, payload.get("bot") or me.id, payload.get("name", ""))
    if type == RECALL:
        return [_recall(event, payload["chat"], payload["at"])]
    if type == PRESS:
        return [_press(event, payload["at"])]
    if type in _MEMBER_CHANGES:
        return [_member_change(event, payload["header"], _MEMBER_CHANGES[type])]
    if type.startswith(_NOISE):
        return []
    raise Unreadable("channels.decoding.unknown_event")


def chat_of(event: Json) -> str:
    """Returns a message's chat. Lark's own id for a private chat gives way to its person's."""
    is_private = event["message"]["chat_type"] == "p2p"
    return _sender_of(event) if is_private else exact_id(event["message"]["chat_id"])


def _sender_of(event: Json) -> str:
    return exact_id(event["sender"]["sender_id"]["open_id"])


def _message(event: Json, bot: str | None, name: str) -> list[DecodedItem]:
    message, chat, sender = event["message"], chat_of(event), _sender_of(event)
    # A message that was recalled before its delivery comes with nothing in it.
    if not message["content"]:
        return []
    try:
        fields = contents(message)
    except BadInput:
        raise Unreadable("channels.decoding.malformed") from None
    mentioned = {each["id"]["open_id"] for each in message.get("mentions") or ()}
    said = Decoded(
        id=exact_id(message["message_id"]),
        chat=chat,
        in_group=is_group(chat),
        sender=sender,
        sender_name=name[:MAX_NAME_CHARS],
        at=moment(message["create_time"]),
        from_me=sender == bot,
        from_bot=sender == bot,
        automated=sender != bot and event["sender"]["sender_type"] != "user",
        mentions_me=is_group(chat) and bot is not None and bot in mentioned,
        self_id=bot,
        **fields | _thread_or_quote(message, chat),
    )
    named = [Contact(id=sender, name=name)] if name else []
    return [*named, *with_raw_if_unknown(said)]


def _thread_or_quote(message: Json, chat: str) -> Fields:
    """In a group's thread each line has the opening as its parent, which is then no quote."""
    if message.get("thread_id") and is_group(chat):
        return {"topic": exact_id(message.get("root_id") or message["message_id"])}
    return quoting(exact_id(message["parent_id"])) if message.get("parent_id") else {}


def _recall(event: Json, chat: str, at: int) -> Decoded:
    """Returns a revoke. Lark does not say who made it."""
    recalled = exact_id(event["message_id"])
    return Decoded(
        id=f"{recalled}:recalled",
        chat=chat,
        in_group=is_group(chat),
        sender=chat,
        at=moment(event.get("recall_time") or at),
        **shown(Kind.REVOKE, revokes=recalled),
    )


def _press(event: Json, at: int) -> Decoded:
    """Returns a press as its presser's line. A second press has the same id, and so is dropped."""
    notice, value = exact_id(event["context"]["open_message_id"]), event["action"]["value"]
    return Decoded(
        id=f"{notice}:pressed:{value['command'].encode().hex()}",
        chat=value["chat"],
        in_group=is_group(value["chat"]),
        sender=exact_id(event["operator"]["open_id"]),
        text=value["command"],
        at=moment(at),
        addresses_me=True,
    )


def _member_change(event: Json, header: Json, kind: Kind) -> Decoded:
    chat, users = exact_id(event["chat_id"]), event.get("users") or ()
    names = tuple(each["name"][:MAX_NAME_CHARS] for each in users if each.get("name"))
    is_me = ".bot." in header["event_type"]
    return Decoded(
        id=exact_id(header["event_id"]),
        chat=chat,
        in_group=True,
        sender=chat,
        at=moment(header["create_time"]),
        sources=tuple(exact_id(each["user_id"]["open_id"]) for each in users),
        joined=Joined(names=names, includes_me=is_me) if kind is Kind.JOIN else None,
        **shown(kind, "、".join(names)),
    )
