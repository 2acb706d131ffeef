"""Telegram Desktop's `result.json`, of one chat or a whole account, with the Bot API's ids."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple, TextIO

from yanshi_contracts.ingest.messages import Kind, short_form
from yanshi_history.exports.records import BadRow, Chat, Export, Record, Unreadable
from yanshi_history.exports.source import MAX_RECORD_CHARS, Source
from yanshi_history.exports.times import Times
from yanshi_history.formats.fields import Fields, number, words
from yanshi_history.formats.json_stream import JsonStream
from yanshi_runtime.channels import NUMBERED_GROUP

MARK = re.compile(
    r'"(?:date_unixtime|personal_information)"\s*:|"from_id"\s*:\s*"(?:user|channel|chat)\d'
    r'|"about"\s*:\s*"(?:Here is the data you requested|This page lists all chats)'
)

_PRIVATE = ("personal_chat", "bot_chat", "saved_messages", "verification_codes")
# Telegram itself, its gateway for other sites' codes, and BotFather, who hands out tokens.
_SENDS_CODES = ("777000", "489000", "93372553")
_NUMBERED_BY_VIEWER = ("private_group", "bot_chat")
_CHANNELS_FROM = 10**12
_PEER = re.compile(r"(user|channel|chat|)(\d{1,18})")
_HEX_ESCAPE = re.compile(r"\\[\\x]")
_MEDIA = {
    "sticker": Kind.STICKER,
    "animation": Kind.STICKER,
    "voice_message": Kind.VOICE,
    "video_message": Kind.VIDEO,
    "video_file": Kind.VIDEO,
}
_ATTACHED = {
    "photo": Kind.IMAGE,
    "file": Kind.FILE,
    "location_information": Kind.LOCATION,
    "contact_information": Kind.CARD,
}
_ACTIONS = {
    **dict.fromkeys(("invite_members", "join_group_by_link", "join_group_by_request"), Kind.JOIN),
    "remove_members": Kind.LEAVE,
}


class _Chat(NamedTuple):
    id: str
    """As the Bot API has it."""
    name: str
    type: str

    @property
    def is_group(self) -> bool:
        return self.type not in _PRIVATE

    @property
    def holds_codes(self) -> bool:
        return self.type == "verification_codes" or self.id in _SENDS_CODES


def read(source: Source, export: Export, times: Times) -> Iterator[Record]:
    chats, export.owner = _chats_and_owner(source)
    if chats and all(chat.holds_codes for chat in chats.values()):
        raise Unreadable("history.formats.login_codes")
    export.marks_own = bool(export.owner) or not any(chat.is_group for chat in chats.values())
    for chat in chats.values():
        id = chat.id + NUMBERED_GROUP if chat.is_group else chat.id
        export.chats[chat.id] = Chat(id, chat.name, chat.is_group)
    with source.text() as stream:
        walk = _walk(stream)
        for place, key, value in _entries(walk):
            if key == "messages" and not chats[place].holds_codes:
                yield from export.row(walk, _record, value, chats[place], export.owner, times)


def _chats_and_owner(source: Source) -> tuple[dict[tuple[object, ...], _Chat], str]:
    """Reads the file once for what its messages need, which may stand after them."""
    headers: dict[tuple[object, ...], Fields] = {}
    owner = ""
    with source.text() as stream:
        for place, key, value in _entries(_walk(stream)):
            header = headers.setdefault(place, {})
            header[key] = value
            if key == "personal_information" and isinstance(value, dict):
                owner = str(value.get("user_id") or "")
    chats = {place: _chat(header) for place, header in headers.items() if "messages" in header}
    saved = (chat.id for chat in chats.values() if chat.type == "saved_messages")
    return chats, owner or next(saved, "")


def _chat(header: Fields) -> _Chat:
    type = str(header.get("type"))
    peer = "user" if type in _PRIVATE else "chat" if type == "private_group" else "channel"
    if not (id := _bot_api_id(f"{peer}{header.get('id')}")):
        raise Unreadable("history.formats.no_chat_id")
    return _Chat(id, str(header.get("name") or ""), type)


def _walk(stream: TextIO) -> JsonStream:
    """Older versions write a control character as `\\xNN`, which is not JSON."""

    def read(size: int) -> str:
        lines = stream.read(size) + stream.readline(MAX_RECORD_CHARS)
        return _HEX_ESCAPE.sub(lambda found: found[0].replace("x", "u00"), lines)

    return JsonStream(read)


def _entries(
    walk: JsonStream, place: tuple[object, ...] = ()
) -> Iterator[tuple[tuple[object, ...], str, Any]]:
    """Yields each chat's place in the file with each of its fields, and its messages one by one."""
    for key in walk.keys():  # noqa: SIM118
        if key in ("chats", "left_chats") and not place and walk.peek() == "{":
            yield from _entries(walk, (key,))
        elif key == "list" and len(place) == 1 and walk.peek() == "[":
            for index in walk.indexes():
                yield from _entries(walk, (*place, index))
        elif key == "messages" and walk.peek() == "[":
            yield from ((place, key, message) for message in walk.elements())
        elif key in ("id", "name", "type", "personal_information"):
            yield place, key, walk.value()
        else:
            walk.skip()


def _record(message: object, chat: _Chat, owner: str, times: Times) -> Record | None:
    if not isinstance(message, dict):
        raise BadRow("history.formats.not_a_message")
    get = message.get
    sender = _bot_api_id(words(get("from_id")))
    if get("type") == "unsupported" or sender in _SENDS_CODES:
        return None
    mine = sender == owner if owner else bool(sender) and not chat.is_group and sender != chat.id
    quoted = None if get("reply_to_peer_id") else get("reply_to_message_id")
    return Record(
        chat.id,
        sender,
        words(get("from")),
        mine,
        times.seconds(get("date_unixtime") or get("date")),
        *_body(message),
        _message_id(chat, get("id")),
        _message_id(chat, quoted),
    )


def _body(message: Fields) -> tuple[str, str]:
    if message.get("type") == "service":
        kind = _ACTIONS.get(words(message.get("action")), Kind.SYSTEM)
        return kind, short_form(kind)
    if "forwarded_from" in message:
        return Kind.FORWARD, short_form(Kind.FORWARD)
    pieces = message.get("text")
    text = "".join(
        words(piece.get("text") if isinstance(piece, dict) else piece)
        for piece in (pieces if isinstance(pieces, list) else [pieces])
    )
    attached = (kind for key, kind in _ATTACHED.items() if key in message)
    if media := _MEDIA.get(words(message.get("media_type"))) or next(attached, None):
        return media, short_form(media, words(message.get("sticker_emoji")), text)
    return (Kind.TEXT, text) if text else (Kind.OTHER, short_form(Kind.OTHER))


def _bot_api_id(peer: str) -> str:
    if not (found := _PEER.fullmatch(peer)):
        return ""
    id = int(found[2])
    return str({"chat": -id, "channel": -(_CHANNELS_FROM + id)}.get(found[1], id))


def _message_id(chat: _Chat, id: object) -> str:
    """Returns the id that the bot would hear, or none where each viewer has its own numbers."""
    return "" if id is None or chat.type in _NUMBERED_BY_VIEWER else f"{chat.id}:{number(id)}"
