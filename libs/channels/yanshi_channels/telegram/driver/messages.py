"""Turns a bubble into a call. No call names a `parse_mode`, so text stays text."""

from yanshi_channels.driving.base import Outgoing
from yanshi_channels.telegram import ids
from yanshi_channels.telegram.contents import Json
from yanshi_channels.telegram.driver.api import Upload
from yanshi_contracts.outbox.sends import Bubble
from yanshi_runtime.channels import ChatApp

_BUTTONS_IN_A_ROW = 3


def request_for(outgoing: Outgoing, app: ChatApp) -> tuple[str, Json, Upload | None]:
    """Returns the method, the body less its chat, and any file."""
    bubble = outgoing.bubble
    if (attachment := bubble.attachment) is not None:
        if attachment.kind == "image":
            return "sendPhoto", {}, Upload("photo", attachment.name, outgoing.data)
        return "sendDocument", {}, Upload("document", attachment.name, outgoing.data)
    if bubble.sticker is not None:
        return "sendSticker", {"sticker": bubble.sticker}, None
    text = app.written(bubble)
    body: Json = {"text": text}
    if entities := _mentions(bubble, text):
        body["entities"] = entities
    if bubble.quote and (quoted := ids.message_number(outgoing.chat, bubble.quote.id or "")):
        body["reply_parameters"] = {"message_id": quoted, "allow_sending_without_reply": True}
    if ids.is_bots_chat(outgoing.chat):
        # For a preview Telegram would open the link, and a link to the console works only once.
        body["link_preview_options"] = {"is_disabled": True}
        if bubble.buttons:
            body["reply_markup"] = {"inline_keyboard": _keyboard(bubble)}
    return "sendMessage", body, None


def _mentions(bubble: Bubble, text: str) -> list[Json]:
    return [
        {
            "type": "text_mention",
            "offset": ids.utf16_length(text[: text.index(f"@{each.name}")]),
            "length": ids.utf16_length(f"@{each.name}"),
            "user": {"id": int(each.id), "is_bot": False, "first_name": each.name},
        }
        for each in bubble.mentions
        if each.id.isdecimal()
    ]


def _keyboard(bubble: Bubble) -> list[list[Json]]:
    keys = [{"text": each.label, "callback_data": each.command} for each in bubble.buttons]
    return [keys[n : n + _BUTTONS_IN_A_ROW] for n in range(0, len(keys), _BUTTONS_IN_A_ROW)]
