"""OneBot v11's events, with a message as an array of segments or as a string of CQ codes."""

import hashlib
import json
import re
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
    number,
    patted,
    quoting,
    shown,
    with_raw_if_unknown,
)
from yanshi_channels.onebot import CHANNEL
from yanshi_channels.onebot.cards import read_card
from yanshi_channels.wechat.ids import FRIEND_REQUESTS, is_automated, is_group
from yanshi_contracts.ingest.contacts import MAX_NAME_CHARS
from yanshi_contracts.ingest.messages import Joined, Kind
from yanshi_contracts.outbox.endpoints import Signal
from yanshi_runtime.channels import NUMBERED_GROUP

Segment = tuple[str, dict[str, Any]]

_CQ_CODE = re.compile(r"\[CQ:([^\[\],]+)(,[^\[\]]*|)\]")
_ESCAPES = {"&#91;": "[", "&#93;": "]", "&#44;": ",", "&amp;": "&"}
_ESCAPE = re.compile("|".join(_ESCAPES))
_MEDIA = {"image": Kind.IMAGE, "record": Kind.VOICE, "video": Kind.VIDEO, "file": Kind.FILE}
_CARDS = {
    "share": Kind.LINK,
    "music": Kind.LINK,
    "location": Kind.LOCATION,
    "contact": Kind.CARD,
    "forward": Kind.FORWARD,
    "redbag": Kind.RED_PACKET,
    "poke": Kind.PAT,
    "shake": Kind.PAT,
    "mface": Kind.STICKER,
    "dice": Kind.STICKER,
    "rps": Kind.STICKER,
}
_SIGNALS = {"bot_offline": Signal.OFFLINE, "bot_online": Signal.ONLINE}
_NOT_MESSAGES = {
    "client_status",
    "essence",
    "group_card",
    "group_msg_emoji_like",
    "group_reaction",
    # The file comes as a message too, with the id by which it is quoted and revoked.
    "group_upload",
    "input_status",
    "profile_like",
    "reaction",
}


def decode(payload: Any, me: Me) -> list[DecodedItem]:
    notice = payload.get("notice_type")
    if payload["post_type"] == "meta_event" or {notice, payload.get("sub_type")} & _NOT_MESSAGES:
        return []
    if notice in _SIGNALS:
        return [_SIGNALS[notice]]
    self_id, user = exact_id(payload["self_id"]), exact_id(payload["user_id"])
    group = _group(payload)
    if payload["post_type"] in ("message", "message_sent"):
        body = _message(payload, self_id)
    else:
        # A notice has no id, so its repeat is known by its content.
        digest = hashlib.sha256(json.dumps(payload, sort_keys=True).encode()).hexdigest()
        body = {"id": digest[:20]} | _notice(payload, user, group, self_id)
    sender = body.pop("sender", user)
    other = exact_id(payload.get("target_id")) if user == self_id and not group else user
    chat = body.pop("chat", group or other)
    message = Decoded(
        chat=chat,
        in_group=chat == group,
        sender=sender,
        automated=is_automated(sender) or is_automated(chat),
        at=moment(payload["time"]),
        from_me=sender == self_id,
        mentions_me=body.pop("mentions_me", False) and bool(group) and sender != self_id,
        self_id=self_id,
        **body,
    )
    return with_raw_if_unknown(message)


def _group(payload: Any) -> str | None:
    # A temporary private chat names the group that it began in.
    kind = payload.get("message_type")
    if kind == "private" or (kind is None and not payload.get("group_id")):
        return None
    id = exact_id(payload.get("group_id"))
    return id if is_group(id) else id + NUMBERED_GROUP


def _message(payload: Any, self_id: str) -> Fields:
    said = payload["message"]
    segments = _from_cq(said) if isinstance(said, str) else _from_array(said)
    parts = [_part(type, data, self_id) for type, data in segments if type != "reply"]
    special = [part for part in parts if part["kind"] != Kind.TEXT]
    # A face among words is an emoji, and the message stays text.
    special = [part for part in special if len(parts) == 1 or part["kind"] != Kind.STICKER]
    sender = payload.get("sender") or {}
    quoted = next((data.get("id") for type, data in segments if type == "reply"), None)
    return (
        (special[0] if special else {})
        | (quoting(exact_id(quoted)) if quoted else {})
        | {
            "id": exact_id(payload["message_id"]),
            "text": "".join(part["text"] for part in parts),
            "sender_name": (sender.get("card") or sender.get("nickname") or "")[:MAX_NAME_CHARS],
            "mentions_me": any(t == "at" and str(d.get("qq")) == self_id for t, d in segments),
            "unnamed_mentions": [id for part in parts for id in part.get("unnamed_mentions", ())],
        }
    )


def _from_array(said: Any) -> list[Segment]:
    listed = [said] if isinstance(said, dict) else said
    return [(each["type"], each.get("data") or {}) for each in listed if each]


def _from_cq(said: str) -> list[Segment]:
    def plain(text: str) -> str:
        return _ESCAPE.sub(lambda found: _ESCAPES[found[0]], text)

    pieces = _CQ_CODE.split(said)
    segments: list[Segment] = [("text", {"text": plain(pieces[0])})]
    for type, values, text in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        pairs = (each.partition("=") for each in values.split(","))
        segments.append((type, {key: plain(value) for key, _, value in pairs}))
        segments.append(("text", {"text": plain(text)}))
    return [segment for segment in segments if segment != ("text", {"text": ""})]


def _part(type: str, data: dict[str, Any], self_id: str) -> Fields:
    if type == "text":
        return {"kind": Kind.TEXT.value, "text": data.get("text") or ""}
    if type == "at":
        return _mention(data, self_id)
    if type == "face":
        return shown(Kind.STICKER, sticker=f"face:{data.get('id')}")
    if type == "json":
        return read_card(data.get("data"))
    if type == "image" and _is_sticker(data):
        return shown(Kind.STICKER)
    if type in _MEDIA:
        return _file(_MEDIA[type], data)
    link = data.get("url") if _CARDS.get(type) is Kind.LINK else None
    # A forward's `content` may be the list of its messages.
    details = (
        each for each in (data.get("title"), data.get("content"), link) if isinstance(each, str)
    )
    return shown(_CARDS.get(type, Kind.OTHER), *details)


def _mention(data: dict[str, Any], self_id: str) -> Fields:
    """NapCat gives no name, and Lagrange's has its @ already."""
    id = str(data.get("qq"))
    name = (data.get("name") or "").removeprefix("@") or {"all": "所有人", self_id: "你"}.get(id)
    text = f"@{name or id}{CHANNEL.app.after_mention}"
    return {"kind": Kind.TEXT.value, "text": text, "unnamed_mentions": () if name else (id,)}


def _is_sticker(image: dict[str, Any]) -> bool:
    """A photo's subtype is 0. Lagrange spells the field in camel case."""
    return bool(image.get("emoji_id") or number(image.get("sub_type") or image.get("subType")))


def _file(kind: Kind, data: dict[str, Any]) -> Fields:
    file = str(data.get("file") or "")
    inline = file.removeprefix("base64://") if file.startswith("base64://") else None
    name = data.get("name") or data.get("file_name")
    if not name and kind is Kind.FILE and not inline:
        name = file
    return shown(kind, name, media=media(data.get("file_size"), url=data.get("url"), inline=inline))


def _notice(payload: Any, user: str, group: str | None, self_id: str) -> Fields:
    match payload.get("notice_type") or payload["request_type"], payload.get("sub_type"):
        case ("group_recall" | "friend_recall", _):
            return shown(Kind.REVOKE, revokes=exact_id(payload["message_id"]))
        case ("notify", "poke"):
            # In private, NapCat's `user_id` is the other person, whoever poked.
            by = exact_id(payload.get("sender_id") or user)
            return patted(me=str(payload.get("target_id")) == self_id != by) | {"sender": by}
        case ("group_increase", _):
            joined = Joined(includes_me=user == self_id)
            return shown(Kind.JOIN, user, sender=group, sources=(user,), joined=joined)
        case ("group_decrease", _):
            return shown(Kind.LEAVE, user, sender=group, sources=(user,))
        case ("friend", _):
            return shown(Kind.FRIEND_REQUEST, payload.get("comment"), chat=FRIEND_REQUESTS)
        case ("friend_add", _):
            return shown(Kind.SYSTEM, "已添加为好友")
        case (("group_admin" | "group_ban" | "notify" | "group") as what, _) if group:
            return shown(Kind.SYSTEM, what, payload.get("sub_type"), sender=group, sources=(user,))
    raise Unreadable("channels.decoding.unknown_event")
