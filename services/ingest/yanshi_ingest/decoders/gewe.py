"""GeWe's callbacks."""

import re
from datetime import UTC, datetime
from typing import Any

from yanshi_ingest.decoders.decoded import Decoded, Unreadable
from yanshi_ingest.wechat_ids import is_group

_TEXT = 1
_DEVICE_SYNC = 51
_SENDER_PREFIX = re.compile(r"([A-Za-z0-9_.@-]+):\n")
_AT_LIST = re.compile(r"<atuserlist>\s*(?:<!\[CDATA\[)?([^<\]]*)")
_MENTION_PUSH = "在群聊中@了你"


def app_id(payload: Any) -> object:
    return payload.get("Appid", payload.get("appid")) if isinstance(payload, dict) else None


def decode(payload: Any, self_id: str | None) -> Decoded | None:
    """None for what is known to be no message."""
    if "testMsg" in payload or "callBackUrl" in payload:
        return None
    if payload.get("TypeName", payload.get("type_name")) != "AddMsg":
        raise Unreadable("a kind of callback that is not read")
    data = payload.get("Data") or payload["data"]
    if data["MsgType"] == _DEVICE_SYNC:
        return None
    if data["MsgType"] != _TEXT:
        raise Unreadable("a kind of message that is not read")
    self_id = payload.get("Wxid") or payload.get("wxid") or self_id
    if not self_id:
        raise Unreadable("the callback does not name the account: set self_id")
    if type(data["NewMsgId"]) not in (int, str):
        raise Unreadable("the message id is not exact")

    sender, text = data["FromUserName"]["string"], data["Content"].get("string", "")
    from_me = sender == self_id
    chat = data["ToUserName"]["string"] if from_me else sender
    if is_group(sender):
        prefix = _SENDER_PREFIX.match(text)
        if prefix is None:
            raise Unreadable("a group message without a sender")
        sender, text = prefix[1], text[prefix.end() :]
        from_me = sender == self_id
    push = "" if from_me else data.get("PushContent") or ""
    source = data.get("MsgSource") or ""
    return Decoded(
        id=str(data["NewMsgId"]),
        chat=chat,
        sender=sender,
        sender_name=_name_in(push)[:200],
        text=text,
        at=datetime.fromtimestamp(int(data["CreateTime"]), UTC),
        from_me=from_me,
        mentions_me=is_group(chat) and not from_me and _mentions(self_id, source, push),
        self_id=self_id,
    )


def _mentions(self_id: str, source: str, push: str) -> bool:
    listed = _AT_LIST.search(source)
    if ids := {each.strip() for each in (listed[1] if listed else "").split(",")} - {""}:
        return self_id in ids
    return push.endswith(_MENTION_PUSH) and " : " not in push


def _name_in(push: str) -> str:
    name, colon, _ = push.partition(" : ")
    if colon:
        return name
    return push.removesuffix(_MENTION_PUSH) if push.endswith(_MENTION_PUSH) else ""
