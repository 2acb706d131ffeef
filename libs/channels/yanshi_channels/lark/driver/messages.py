"""Turns a bubble into a call. Lark reads markup in plain text, so all markup is defused."""

import json
import re

from yanshi_channels.driving.base import Outgoing
from yanshi_channels.lark import is_group
from yanshi_channels.lark.contents import Json
from yanshi_contracts.outbox.sends import Bubble
from yanshi_runtime.channels import ChatApp

PERSON_ID = re.compile(r"ou_[\w-]+", re.ASCII)
_MESSAGE_ID = re.compile(r"om_[\w-]+", re.ASCII)
_AT_TAG = re.compile(r"<(?=\s*at\b)", re.IGNORECASE)
_INSIDE_MARKUP = re.compile(r"(?<=<)(?=/?[A-Za-z]+[\s>])|(?<=\])(?=\()|(?<=@)(?=_)")
_ZERO_WIDTH_SPACE = "\u200b"
_MAX_REPEATED_BYTES = 20_000
"""A card may be 30 KB."""


def defused(text: str) -> str:
    """Returns text in which Lark finds no @, style or disguised link."""
    # An @ gets a visible change, which does not depend on how Lark treats an invisible one.
    return _INSIDE_MARKUP.sub(_ZERO_WIDTH_SPACE, _AT_TAG.sub("＜", text))


def content_of(outgoing: Outgoing, app: ChatApp) -> tuple[str, Json]:
    """Returns the type and the content of a bubble that has no attachment."""
    bubble = outgoing.bubble
    if bubble.sticker is not None:
        return "sticker", {"file_key": bubble.sticker}
    if bubble.buttons:
        return "interactive", _card_with_buttons(bubble, outgoing.chat)
    return "text", {"text": _with_mentions(bubble, app)}


def request_for(outgoing: Outgoing, type: str, content: Json) -> tuple[str, Json]:
    """Returns a send's path and body."""
    body: Json = {"msg_type": type, "content": json.dumps(content, ensure_ascii=False)}
    body["uuid"] = outgoing.id
    if outgoing.topic and _MESSAGE_ID.fullmatch(outgoing.topic):
        return f"im/v1/messages/{outgoing.topic}/reply", body | {"reply_in_thread": True}
    quote = outgoing.bubble.quote
    if quote and _MESSAGE_ID.fullmatch(quote.id or ""):
        return f"im/v1/messages/{quote.id}/reply", body
    id_type = "chat_id" if is_group(outgoing.chat) else "open_id"
    return f"im/v1/messages?receive_id_type={id_type}", {"receive_id": outgoing.chat} | body


def answer_to_press(value: Json) -> Json:
    """Returns the card without its buttons, or only a toast if its text was too long to carry."""
    pressed = f"✓ {value.get('label', '')}"
    if "text" not in value:
        return {"toast": {"type": "info", "content": pressed}}
    note = {"tag": "note", "elements": [_plain(pressed)]}
    return {"card": {"type": "raw", "data": _card(str(value["text"]), note)}}


def _with_mentions(bubble: Bubble, app: ChatApp) -> str:
    text = app.written(bubble)
    ids = {f"@{each.name}": each.id for each in bubble.mentions if PERSON_ID.fullmatch(each.id)}
    if not ids:
        return defused(text)
    any_name = "|".join(map(re.escape, sorted(ids, key=len, reverse=True)))
    return "".join(
        f'<at user_id="{ids[piece]}"></at>' if piece in ids else defused(piece)
        for piece in re.split(f"({any_name})", text)
    )


def _card_with_buttons(bubble: Bubble, chat: str) -> Json:
    """A press brings back only its button's value, so each holds what redraws the card."""
    shared = {"chat": chat}
    if len(bubble.text.encode()) * (1 + len(bubble.buttons)) <= _MAX_REPEATED_BYTES:
        shared["text"] = bubble.text
    buttons = [
        {
            "tag": "button",
            "type": "default",
            "text": _plain(each.label),
            "value": shared | {"command": each.command, "label": each.label},
        }
        for each in bubble.buttons
    ]
    return _card(bubble.text, {"tag": "action", "layout": "flow", "actions": buttons})


def _card(text: str, footer: Json) -> Json:
    return {
        "config": {"update_multi": True, "enable_forward": False},
        "elements": [{"tag": "div", "text": _plain(text)}, footer],
    }


def _plain(text: str) -> Json:
    return {"tag": "plain_text", "content": defused(text)}
