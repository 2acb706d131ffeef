"""WeChatPadPro's frames: WeChat's message in snake case, or in camel case under `data`."""

from typing import Any

from yanshi_channels.decoding.decoded import DecodedItem, Me, Unreadable
from yanshi_channels.wechat import messages as wechat


def decode(payload: Any, me: Me) -> list[DecodedItem]:
    inner = payload["data"] if isinstance(payload.get("data"), dict) else payload
    frame = {key.replace("_", "").lower(): value for key, value in inner.items()}
    if not _inside(frame, "fromusername"):
        raise Unreadable("channels.wechatpadpro.unknown_frame")
    wire = wechat.Wire(
        id=frame.get("newmsgid"),
        small_id=frame.get("msgid"),
        type=int(frame["msgtype"]),
        time=frame.get("createtime"),
        sent_from=_inside(frame, "fromusername"),
        sent_to=_inside(frame, "tousername"),
        content=_inside(frame, "content"),
        source=frame.get("msgsource") or "",
        push=frame.get("pushcontent") or "",
        inline=(frame.get("imgbuf") or {}).get("buffer"),
    )
    return wechat.read(wire, me)


def _inside(frame: dict[str, Any], key: str) -> Any:
    wrapped = frame.get(key) or {}
    return wrapped if isinstance(wrapped, str) else wrapped.get("str") or ""
