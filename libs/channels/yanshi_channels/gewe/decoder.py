"""GeWe's callbacks, in the nested form (v1) and the flat one (v2)."""

from typing import Any

from yanshi_channels.decoding.decoded import DecodedItem, Me, Unreadable
from yanshi_channels.wechat import messages as wechat
from yanshi_channels.wechat.ids import is_group
from yanshi_contracts.ingest.contacts import Contact
from yanshi_contracts.outbox.endpoints import Signal

_TYPES = {
    "TEXT": wechat.TEXT,
    "IMAGE": 3,
    "VOICE": 34,
    "FRIEND_VERIFY": 37,
    "CARD": 42,
    "VIDEO": 43,
    "EMOJI": 47,
    "LOCATION": 48,
}
_TYPES |= dict.fromkeys(("LINK", "FILE", "MINI_PROGRAM", "QUOTE", "CHAT_RECORD"), wechat.APP)
_TYPES |= dict.fromkeys(("TRANSFER", "RED_PACKET", "FINDER_FEED"), wechat.APP)
_TYPES |= dict.fromkeys(("GROUP_INVITE", "APP_MSG"), wechat.APP)
_TYPES |= dict.fromkeys(("REVOKE_MSG", "PAT_MSG", "SYSTEM", "ANNOUNCEMENT"), wechat.SYSMSG)
_TYPES |= dict.fromkeys(("GROUP_TODO", "GROUP_DISMISS"), wechat.SYSMSG)
_TYPES |= dict.fromkeys(("GROUP_NAME_CHANGE", "REMOVE_FROM_GROUP"), wechat.SYSMSG)

_OFFLINE = ("Offline", "LOGOUT", "LOGIN_ERROR", "RECONNECT_FAIL", "LONG_FAIL", "Long_Serve_Close")
_ONLINE = ("LOGIN_SUCCESS", "RECONNECT_SUCCESS", "LONG_SUCCESS", "Long_Serve_Start_Success")
_NOISE = ("DelContacts", "MOD_CONTACTS", "DEL_CONTACTS", "FRIEND_CONFIRM")


def decode(payload: Any, me: Me) -> list[DecodedItem]:
    if "testMsg" in payload or "callBackUrl" in payload:
        return []
    if (self_id := payload.get("Wxid") or payload.get("wxid")) and self_id != me.id:
        me = Me(self_id, me.name)
    event = payload.get("TypeName") or payload.get("type_name") or payload.get("msgType")
    data = payload.get("Data") or payload.get("data")
    if event == "AddMsg":
        return wechat.read(_nested(data), me)
    if event in _TYPES:
        return _flat(payload, me)
    if event == "ModContacts":
        id, name, remark = (_inside(data, key) for key in ("UserName", "NickName", "Remark"))
        return [Contact(id=id, name=name, remark=remark)] if id else []
    if event in (*_OFFLINE, *_ONLINE):
        return [Signal.OFFLINE if event in _OFFLINE else Signal.ONLINE]
    if event in _NOISE:
        return []
    raise Unreadable("channels.gewe.unknown_callback")


def _inside(data: Any, key: str) -> Any:
    wrapped = data.get(key) or {}
    return wrapped if isinstance(wrapped, str) else wrapped.get("string") or ""


def _nested(data: Any) -> wechat.Wire:
    return wechat.Wire(
        id=data.get("NewMsgId"),
        small_id=data.get("MsgId"),
        type=int(data["MsgType"]),
        time=data.get("CreateTime"),
        sent_from=_inside(data, "FromUserName"),
        sent_to=_inside(data, "ToUserName"),
        content=_inside(data, "Content"),
        source=data.get("MsgSource") or "",
        push=data.get("PushContent") or "",
        inline=(data.get("ImgBuf") or {}).get("buffer"),
    )


def _flat(payload: Any, me: Me) -> list[DecodedItem]:
    sender, sent_to = payload["fromUser"], payload.get("toUser") or ""
    content = payload.get("content") or ""
    if str(payload.get("isSelf")).lower() == "true" and not is_group(sender):
        me = Me(sender, me.name)
    elif me.id is None and not is_group(sent_to):
        me = Me(sent_to, me.name)
    group = next(filter(is_group, (payload.get("fromGroup") or "", sent_to, sender)), None)
    prefix = f"{sender}:\n"
    if group is None:
        # Taken as private, a remark in a group would be answered in its author's own chat.
        if payload.get("eventCode") == "group_msg_event" or content.startswith(prefix):
            raise Unreadable("channels.gewe.no_group")
    elif group != sender:
        content = content.removeprefix(prefix)
        if _TYPES[payload["msgType"]] == wechat.SYSMSG:
            content = content.removeprefix(f"{group}:\n")
        sender, sent_to, content = group, me.id or sent_to, prefix + content
    wire = wechat.Wire(
        id=payload.get("newMsgId"),
        small_id=payload.get("msgId"),
        type=_TYPES[payload["msgType"]],
        time=payload.get("createTime"),
        sent_from=sender,
        sent_to=sent_to,
        content=content,
        source=None,
        push=payload.get("pushContent") or "",
    )
    if is_group(sender) and is_group(sent_to) and me.id is None:
        raise Unreadable("channels.decoding.no_self_id")
    return wechat.read(wire, me)
