"""Reads what a message holds: its kind, its words and its media."""

import re
from typing import Any

from yanshi_channels.decoding.decoded import Fields, media, shown
from yanshi_contracts.ingest.messages import Kind, short_form
from yanshi_runtime.text.incoming import parse_json

Json = dict[str, Any]

_MENTION_KEY = re.compile(r"(@_(?:user_[0-9]+|all))( ?)")
_AFTER_SPACED_NAME = "\u2005"
"""Shows where a name with a space in it ends, so that a command after it is found."""
_FILES = {"file": Kind.FILE, "audio": Kind.VOICE, "media": Kind.VIDEO}
_TITLED = {
    "folder": (Kind.FILE, "file_name"),
    "location": (Kind.LOCATION, "name"),
    "interactive": (Kind.LINK, "title"),
    "share_calendar_event": (Kind.LINK, "summary"),
    "calendar": (Kind.LINK, "summary"),
    "general_calendar": (Kind.LINK, "summary"),
    "video_chat": (Kind.LINK, "topic"),
    "vote": (Kind.LINK, "topic"),
}
"""For each type, its kind and the key of its title."""
_WORDLESS = {
    "hongbao": Kind.RED_PACKET,
    "share_chat": Kind.CARD,
    "share_user": Kind.CARD,
    "merge_forward": Kind.FORWARD,
    "system": Kind.SYSTEM,
}


def contents(message: Json) -> Fields:
    """Returns a message's kind, text and media."""
    type = message["message_type"]
    if type in _WORDLESS:
        return shown(_WORDLESS[type])
    content = parse_json(message["content"].encode())
    if type in _TITLED:
        kind, title = _TITLED[type]
        return shown(kind, content.get(title))
    if type in _FILES:
        handle = media(0, message=message["message_id"], key=content["file_key"])
        return shown(_FILES[type], content.get("file_name"), media=handle)
    match type:
        case "text":
            return {"text": _with_names(content["text"], message)}
        case "post":
            return _post(content, message)
        case "image":
            handle = media(0, message=message["message_id"], key=content["image_key"])
            return shown(Kind.IMAGE, media=handle)
        case "sticker":
            return shown(Kind.STICKER, sticker=content["file_key"])
    return shown(Kind.OTHER)


def _with_names(text: str, message: Json) -> str:
    """Returns the text with a name in place of each mention's key."""
    names = {each["key"]: f"@{each['name']}" for each in message.get("mentions") or ()}
    names["@_all"] = "@所有人"

    def named(found: re.Match[str]) -> str:
        name = names.get(found[1], found[1])
        return name + (_AFTER_SPACED_NAME if " " in name else found[2])

    return _MENTION_KEY.sub(named, text)


def _post(post: Json, message: Json) -> Fields:
    """Reads rich text, which is also how a caption comes. Its first picture or video is fetched."""
    rows = post["content"]
    lines = [post.get("title"), *("".join(map(_words_of, row)) for row in rows)]
    words = _with_names("\n".join(filter(None, lines)), message).strip()
    for element in (element for row in rows for element in row):
        if element["tag"] in ("img", "media"):
            kind = Kind.IMAGE if element["tag"] == "img" else Kind.VIDEO
            key = element["image_key" if kind is Kind.IMAGE else "file_key"]
            handle = media(0, message=message["message_id"], key=key)
            return {"kind": kind.value, "text": short_form(kind, words), "media": handle}
    return {"text": words}


def _words_of(element: Json) -> str:
    match element:
        case {"tag": "at", "user_id": str(key)}:
            return key if _MENTION_KEY.fullmatch(key) else f"@{element.get('user_name') or key}"
        case {"tag": "a", "text": str(text), "href": str(address)} if text != address:
            return f"{text} ({address})"
        case {"tag": "emotion", "emoji_type": str(name)}:
            return f"[{name}]"
    return str(element.get("text") or "")
