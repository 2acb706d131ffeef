"""iLink's answers to a long poll, each with any number of messages."""

import time
from typing import Any

from yanshi_channels.decoding.decoded import (
    MALFORMED,
    Decoded,
    DecodedItem,
    Fields,
    Me,
    Unreadable,
    exact_id,
    media,
    misread,
    moment,
    quoting,
    shown,
    with_raw_if_unknown,
)
from yanshi_channels.ilink import CLIENT_ID_PREFIX
from yanshi_contracts.ingest.messages import Kind

_FROM_BOT = 2
_BEING_GENERATED = 1
_TEXT = 1
_MEDIA = {2: Kind.IMAGE, 3: Kind.VOICE, 4: Kind.FILE, 5: Kind.VIDEO}


def decode(payload: Any, me: Me) -> list[DecodedItem]:
    findings: list[DecodedItem] = []
    for message in payload.get("msgs") or ():
        try:
            if message.get("message_state") != _BEING_GENERATED:
                findings += with_raw_if_unknown(_message(message, me))
        except Unreadable as error:
            findings.append(error)
        except MALFORMED as error:
            findings.append(misread(error))
    return findings


def _message(message: Any, me: Me) -> Decoded:
    sender, to = message.get("from_user_id"), message.get("to_user_id")
    from_me = message.get("message_type") == _FROM_BOT or (bool(sender) and sender == me.id)
    client_id = str(message.get("client_id"))
    is_echo = from_me and client_id.startswith(CLIENT_ID_PREFIX)
    items = message.get("item_list") or [{}]
    parts = [_item(item) for item in items]
    body = next((part for part in parts if part["kind"] != Kind.TEXT), parts[0])
    quoted = next((item["ref_msg"] for item in items if item.get("ref_msg")), None)
    body["text"] = "\n".join(part["text"] for part in parts)
    return Decoded(
        id=client_id if is_echo else exact_id(message.get("message_id")),
        chat=to if from_me else sender,
        in_group=False,
        sender=sender or ("bot" if from_me else ""),
        at=moment(message.get("create_time_ms") or time.time()),
        from_me=from_me,
        from_bot=from_me,
        is_echo=is_echo,
        self_id=(sender if from_me else to) or None,
        **body,
        **(_quote(quoted) if quoted else {}),
    )


def _item(item: Any) -> Fields:
    if item.get("type") == _TEXT:
        return {"kind": Kind.TEXT.value, "text": (item.get("text_item") or {}).get("text") or ""}
    if (kind := _MEDIA.get(item.get("type"))) is None:
        return shown(Kind.OTHER)
    inner = item.get(f"{kind}_item") or {}
    stored = inner.get("media") or {}
    handle = media(
        inner.get("len") or inner.get("mid_size") or inner.get("video_size"),
        url=stored.get("full_url"),
        query=stored.get("encrypt_query_param"),
        hex_key=inner.get("aeskey"),
        base64_key=stored.get("aes_key"),
        transcribed=bool(inner.get("text")),
    )
    body = shown(kind, inner.get("file_name"), media=handle)
    return body | {"text": inner["text"]} if kind is Kind.VOICE and inner.get("text") else body


def _quote(quoted: Any) -> Fields:
    item = quoted.get("message_item") or {}
    id = quoted.get("svr_id") or item.get("msg_id")
    words = _item(item)["text"] if item.get("type") else quoted.get("title") or ""
    return quoting(exact_id(id) if id else None, text=words)
