"""WeChat's own message model, which GeWe and WeChatPadPro pass on under different names."""

import re
from dataclasses import dataclass
from typing import Any

from yanshi_channels.decoding.decoded import (
    Decoded,
    DecodedItem,
    Fields,
    Me,
    Unreadable,
    exact_id,
    media,
    moment,
    with_raw_if_unknown,
)
from yanshi_channels.wechat import WECHAT
from yanshi_channels.wechat.ids import NOTES_TO_SELF, is_automated, is_group
from yanshi_contracts.ingest.contacts import MAX_NAME_CHARS
from yanshi_contracts.ingest.messages import Kind
from yanshi_contracts.outbox.endpoints import Signal

TEXT, APP, DEVICE_SYNC, SENTENCE, SYSMSG = 1, 49, 51, 10000, 10002

_SENDER_PREFIX = re.compile(r"([A-Za-z0-9_.@-]+):\n")
_AT_LIST = re.compile(r"<atuserlist>\s*(?:<!\[CDATA\[)?([^<\]]*)")
_MENTION_PUSH = "在群聊中@了你"
_TOO_OFTEN = re.compile(r"\[系统消息\] (发送消息|操作)过于频繁[，,][^\"“]{0,20}再试。?")


@dataclass(slots=True, kw_only=True)
class Wire:
    """One message, with its envelope taken off."""

    id: object
    small_id: object
    type: int
    time: Any
    sent_from: str
    sent_to: str
    content: str
    source: str | None
    """None where the endpoint has no such field."""
    push: str
    inline: object = None
    """A voice message's audio, in base64."""


def read(wire: Wire, me: Me) -> list[DecodedItem]:
    if wire.type == DEVICE_SYNC:
        return []
    self_id = me.id or _recipient(wire)
    sender, content = wire.sent_from, wire.content
    chat = wire.sent_to if sender == self_id else sender
    if is_group(sender) and wire.type != SENTENCE:
        if prefix := _SENDER_PREFIX.match(content):
            sender, content = prefix[1], content[prefix.end() :]
        elif wire.type != SYSMSG:
            raise Unreadable("channels.decoding.no_sender")
    in_group = is_group(chat)
    body = {"text": content} if wire.type == TEXT else _body(wire, content, chat, self_id)
    if body is None:
        return []
    sender = body.pop("sender", sender)
    from_me = sender == self_id
    by_other = not from_me and sender != chat if in_group else not from_me
    if by_other and "sender_name" not in body:
        body["sender_name"] = _name_in(wire.push)
    is_business = not in_group and "<bizmsg>" in (wire.source or "")
    message = Decoded(
        id=exact_id(wire.id),
        chat=chat,
        in_group=in_group,
        sender=sender,
        at=moment(wire.time),
        from_me=from_me,
        mentions_me=in_group and by_other and _mentions(wire, body["text"], self_id, me.name),
        automated=is_business or is_automated(sender) or is_automated(chat),
        self_id=self_id,
        **body,
    )
    if message.kind == Kind.SYSTEM and not in_group and _TOO_OFTEN.fullmatch(message.text):
        return [message, Signal.RISK]
    return with_raw_if_unknown(message)


def _recipient(wire: Wire) -> str:
    """The account's id, from a message that can only be to it."""
    if is_group(wire.sent_to) or wire.sent_to == NOTES_TO_SELF:
        return wire.sent_from
    if is_group(wire.sent_from) or wire.push:
        return wire.sent_to
    raise Unreadable("channels.decoding.no_self_id")


def _body(wire: Wire, content: str, chat: str, self_id: str) -> Fields | None:
    # Imported here, so that a process that has heard only text has no XML parser loaded.
    from yanshi_channels.wechat import bodies, notices

    if wire.type in (SENTENCE, SYSMSG):
        return notices.read(content, chat, self_id)
    body = bodies.read(wire.type, content, self_id)
    if body is not None and "size" in body:
        body["media"] = media(
            (size := body.pop("size")),
            size=size,
            id=wire.id,
            small_id=wire.small_id,
            sent_from=wire.sent_from,
            sent_to=wire.sent_to,
            **body.pop("keys"),
            xml=content,
            inline=wire.inline if body["kind"] == Kind.VOICE else None,
        )
    return body


def _mentions(wire: Wire, text: str, self_id: str, self_name: str | None) -> bool:
    listed = _AT_LIST.search(wire.source or "")
    if listed and (ids := {each.strip() for each in listed[1].split(",")} - {""}):
        return self_id in ids
    if wire.push:
        return wire.push.endswith(_MENTION_PUSH) and " : " not in wire.push
    mention = f"@{self_name}{WECHAT.after_mention}"
    return wire.source is None and bool(self_name) and mention in text


def _name_in(push: str) -> str:
    name, colon, _ = push.partition(" : ")
    if not colon:
        name = push.removesuffix(_MENTION_PUSH) if push.endswith(_MENTION_PUSH) else ""
    return name[:MAX_NAME_CHARS]
