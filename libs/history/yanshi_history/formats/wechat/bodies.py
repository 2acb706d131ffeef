"""A message's kind and its own words, from each exporter's labels and placeholders."""

import re
from functools import lru_cache

from yanshi_contracts.ingest.messages import Kind, short_form

QUOTE = "quote"
"""A reply, whose text may still have the quoted words after it."""

_LABELS: dict[str, str] = {
    QUOTE: "引用",
    Kind.SYSTEM: "系统|撤回|拍一拍|邀请加群|system",
    Kind.TEXT: "文本|^text$",
    Kind.OTHER: "通话|call",
    Kind.MINIPROGRAM: "小程序|mini ?program",
    Kind.FORWARD: "聊天记录|合并转发|chat history",
    Kind.TRANSFER: "转账|transfer",
    Kind.RED_PACKET: "红包|red packet",
    Kind.LINK: "链接|图文|音乐|分享|link",
    Kind.STICKER: "表情|sticker",
    Kind.IMAGE: "图片|image|photo",
    Kind.VOICE: "语音|voice|audio",
    Kind.VIDEO: "视频|video",
    Kind.FILE: "文件|file",
    Kind.LOCATION: "位置|location",
    Kind.CARD: "名片|contact card",
}
_TYPES: dict[int, str] = {
    1: Kind.TEXT,
    3: Kind.IMAGE,
    34: Kind.VOICE,
    42: Kind.CARD,
    43: Kind.VIDEO,
    47: Kind.STICKER,
    48: Kind.LOCATION,
    10000: Kind.SYSTEM,
    10002: Kind.SYSTEM,
}
_APP_TYPE = 49
_APP_SUBTYPES: dict[int, str] = {
    **dict.fromkeys((3, 4, 5), Kind.LINK),
    6: Kind.FILE,
    8: Kind.STICKER,
    19: Kind.FORWARD,
    **dict.fromkeys((33, 36), Kind.MINIPROGRAM),
    57: QUOTE,
    62: Kind.SYSTEM,
    2000: Kind.TRANSFER,
    2001: Kind.RED_PACKET,
}
_TITLED = (Kind.LINK, Kind.FILE, Kind.MINIPROGRAM, Kind.LOCATION, Kind.FORWARD, Kind.OTHER)
_MAX_TITLE_CHARS = 200

# Not [红包], which is also an emoticon that people type.
_PLACEHOLDER = re.compile(
    r"\[(图片|视频号?|文件|语音(?:消息)?|(?:语音|视频)?通话|动画表情|表情包?|链接|小程序|转账|位置|名片"
    r"|微信红包|音乐|聊天记录|Photo|Video|File|Voice|Audio|Sticker|Link|Mini Program|Location"
    r"|Transfer|Contact Card|Chat History|(?:Voice|Video) Call)\](?:\s|$)"
)
_WHO = r'(?:你|我|["“].{1,80}["”] ?)'
_NOTICE = re.compile(
    rf"(?:<revokemsg>)?{_WHO}撤回了一条消息(?:</revokemsg>|\s*重新编辑)?$"
    r'|["“].{1,80}["”] ?拍了拍|[你我]拍了拍 ?(?:["“]|自己)'
    rf'|{_WHO}(?:邀请|通过扫描).*加入了?群聊|{_WHO}修改群名为["“]|你将["“].*移出了群聊$'
    r"|你已添加了.*现在可以开始聊天了|以上是打招呼的内容$|.{1,40}领取了你的红包$|你领取了.{1,40}的红包$"
)
_QUOTED = re.compile(r"\[引用 [^\n]{0,100}?：|\n\n\[引用\]\(|\n引用：")
_TAG = re.compile(r"<[^<>]{1,500}>")
_LEAD = re.compile(r"^(?:\[[^\]\n]{1,12}\](?!\()|【[^】\n]{1,8}】)\s*(?:标题：)?")
_TRANSCRIPT = re.compile(r"(?:翻译结果：|^\[语音转文字\] ?)(.+)", re.DOTALL)
_NOT_SPEECH = re.compile(r"[\[【<]|语音|.*\.(?:wav|mp3|silk|amr)$")
_DIGEST = re.compile(r"\b[0-9a-f]{32}\b")


@lru_cache(maxsize=256)
def labelled(label: str) -> str:
    return next((k for k, words in _LABELS.items() if re.search(words, label.lower())), Kind.OTHER)


def numbered(type: int, subtype: int = 0) -> str:
    """WeChat 4 keeps the subtype in the upper half of the type."""
    type, subtype = type & 0xFFFFFFFF, subtype or type >> 32
    return (_APP_SUBTYPES.get(subtype) if type == _APP_TYPE else _TYPES.get(type)) or Kind.OTHER


def by_placeholder(text: str) -> str:
    found = _PLACEHOLDER.match(text)
    return labelled(found[1]) if found else Kind.TEXT


def reads_as_notice(text: str) -> bool:
    return _NOTICE.match(text) is not None


def body(kind: str, text: str, sender: str = "") -> tuple[str, str]:
    """The kind and the text to keep: no quoted words, no XML and no name of a media file."""
    if sender and ":\n" in text:
        text = text.removeprefix(f"{sender}:\n")
    if kind == "text":
        return kind, text
    if kind == QUOTE:
        own = _QUOTED.split(text, maxsplit=1)[0]
        return (Kind.TEXT, own) if own else (Kind.OTHER, "[引用]")
    if kind == Kind.SYSTEM:
        return _notice(_TAG.sub("", text).strip())
    return kind, short_form(Kind(kind), _detail(kind, text))


def sticker_in(kind: str, source: str) -> str:
    found = _DIGEST.search(source) if kind == "sticker" else None
    return found[0] if found else ""


def _notice(text: str) -> tuple[str, str]:
    kinds = {"撤回了": Kind.REVOKE, "拍了拍": Kind.PAT, "加入了群聊": Kind.JOIN}
    return next((kind for words, kind in kinds.items() if words in text), Kind.SYSTEM), text


def _detail(kind: str, text: str) -> str:
    if kind == Kind.VOICE:
        if found := _TRANSCRIPT.search(text):
            return found[1]
        return "" if _NOT_SPEECH.match(text) else text
    if kind not in _TITLED or text.startswith("<"):
        return ""
    return _LEAD.sub("", text).partition("\n")[0][:_MAX_TITLE_CHARS]
