"""The messages of QQ Chat Exporter's JSON, versions 4 and 5, with the ids that OneBot gives."""

import re

from yanshi_contracts.ingest.messages import Kind, short_form
from yanshi_history.exports.records import Chat, Record
from yanshi_history.exports.times import Times
from yanshi_history.formats.fields import Fields, table, tables, words
from yanshi_history.formats.wechat import bodies
from yanshi_runtime.channels import NUMBERED_GROUP

_KINDS = {
    "image": Kind.IMAGE,
    "market_face": Kind.STICKER,
    "audio": Kind.VOICE,
    "voice": Kind.VOICE,
    "video": Kind.VIDEO,
    "file": Kind.FILE,
    "json": Kind.LINK,
    "location": Kind.LOCATION,
    "forward": Kind.FORWARD,
    "type_6": Kind.VOICE,
    "type_7": Kind.LINK,
    "type_8": Kind.FILE,
    "type_9": Kind.VIDEO,
    "type_10": Kind.RED_PACKET,
    "type_11": Kind.FORWARD,
}
_QUOTED = re.compile(r"\A\[回复(?:消息\]| .*?\]\n| .*?\])", re.DOTALL)
_PICTURE = re.compile(r"\[图片(?::[^\[\]\n]{0,200})?\]")


def chat(info: Fields) -> Chat:
    """Returns what `chatInfo` says. A group's number is its `peerUid`."""
    ids = (str(info.get(key)) for key in ("peerUin", "peerUid"))
    id = next((each for each in ids if each.isdecimal() and each != "0"), "")
    is_group = info.get("type") == "group"
    return Chat(id + NUMBERED_GROUP if id and is_group else id, words(info.get("name")), is_group)


def record(message: Fields, info: Fields, times: Times) -> Record:
    """It has no id: QQ's own is not the one that OneBot gives the same message."""
    sender = table(message.get("sender"))
    uin, uid = words(sender.get("uin")), words(sender.get("uid"))
    own_ids = {words(info.get("selfUin")), words(info.get("selfUid"))} - {""}
    return Record(
        "",
        uid if uin in ("", "0") else uin,
        words(sender.get("groupCard") or sender.get("name")),
        not own_ids.isdisjoint((uin, uid)),
        times.seconds(message.get("timestamp") or message.get("time")),
        *_body(message),
    )


def _body(message: Fields) -> tuple[str, str]:
    content = table(message.get("content"))
    text = words(content.get("text"))
    if message.get("recalled") or message.get("isRecalled"):
        return Kind.REVOKE, short_form(Kind.REVOKE)
    if message.get("system") or message.get("isSystemMessage"):
        return bodies.body(Kind.SYSTEM, text)
    parts = [*tables(content.get("elements")), *tables(content.get("resources")), message]
    types = [words(part.get("type")) for part in parts]
    if content.get("multiForward"):
        types.insert(0, "forward")
    if content.get("reply") or "reply" in types or "type_3" in types:
        text = _QUOTED.sub("", text).strip()
    kind = next((_KINDS[type] for type in types if type in _KINDS), None)
    if kind is None:
        return (Kind.TEXT, text) if text else (Kind.OTHER, short_form(Kind.OTHER))
    return kind, short_form(kind, _PICTURE.sub("", text).strip() if kind == Kind.IMAGE else "")
