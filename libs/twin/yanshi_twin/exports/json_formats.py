"""The JSON of WeFlow, echotrace, ChatLab and chatlog. A header may come after the messages."""

from collections.abc import Iterable, Iterator
from typing import Any, TextIO

from yanshi_contracts.messages import Kind, is_group
from yanshi_twin.exports import bodies
from yanshi_twin.exports.fields import flag, number, server_id, words
from yanshi_twin.exports.json_stream import DECODER, JsonStream
from yanshi_twin.exports.records import BadRow, Chat, CutOff, Export, Record, UnknownFormat
from yanshi_twin.exports.times import AmbiguousDate, Times

Fields = dict[str, Any]

_CHATLAB_KINDS: dict[int, str] = {
    0: Kind.TEXT,
    1: Kind.IMAGE,
    2: Kind.VOICE,
    3: Kind.VIDEO,
    4: Kind.FILE,
    5: Kind.STICKER,
    **dict.fromkeys((7, 24), Kind.LINK),
    8: Kind.LOCATION,
    20: Kind.RED_PACKET,
    21: Kind.TRANSFER,
    25: bodies.QUOTE,
    26: Kind.FORWARD,
    27: Kind.CARD,
    **dict.fromkeys((22, 80, 81), Kind.SYSTEM),
}
_IS_GROUP = {"群聊": True, "group": True, "私聊": False, "private": False}


def read_document(stream: TextIO, export: Export, times: Times) -> Iterator[Record]:
    walk, reader = JsonStream(stream), _Reader(export, times)
    for value in _messages(walk, reader):
        try:
            if record := reader.record(value):
                yield record
        except BadRow as why:
            export.skip(walk.line, why)
        except AmbiguousDate as doubt:
            raise doubt.at_line(walk.line) from None
    if not reader.is_recognised:
        raise UnknownFormat("its JSON has no messages with the fields of any of the formats")


def read_lines(lines: Iterable[str], export: Export, times: Times) -> Iterator[Record]:
    reader = _Reader(export, times)
    for line, text in enumerate(lines, 1):
        if not (stripped := text.strip()) or stripped[0] == "#":
            continue
        try:
            value = DECODER.decode(stripped)
        except (ValueError, RecursionError):
            if not text.endswith(("\n", "}")):
                raise CutOff(line) from None
            export.skip(line, "it is not JSON")
            continue
        try:
            if record := reader.record(value):
                yield record
        except BadRow as why:
            export.skip(line, why)
        except AmbiguousDate as doubt:
            raise doubt.at_line(line) from None


def _messages(walk: JsonStream, reader: "_Reader") -> Iterator[Any]:
    if walk.peek() == "[":
        yield from walk.elements()
    else:
        for key in walk.keys():  # noqa: SIM118
            if key == "messages" and walk.peek() == "[":
                yield from walk.elements()
            elif key in ("session", "meta"):
                reader.note(walk.value())
            else:
                walk.skip()
    if walk.peek():
        walk.skip()
        raise UnknownFormat(f"a second JSON document follows the first, by line {walk.line}")


class _Reader:
    def __init__(self, export: Export, times: Times) -> None:
        self._export = export
        self._times = times
        self.is_recognised = False

    def note(self, header: object) -> None:
        if not isinstance(header, dict):
            return
        said = {name: str(value) for name, value in header.items() if value}
        id = said.get("wxid") or said.get("groupId", "")
        name = said.get("displayName") or said.get("name") or said.get("nickname", "")
        self._export.chats[""] = Chat(id, name, _IS_GROUP.get(said.get("type", "")))
        self._export.owner = said.get("ownerId", "")
        self.is_recognised = True

    def record(self, value: object) -> Record | None:
        if not isinstance(value, dict):
            raise BadRow("it is not a message")
        if value.get("_type") in ("header", "member"):
            self.note(value.get("meta"))
            return None
        if "isSelf" in value:
            read = self._chatlog
        elif "isSend" in value or "createTime" in value:
            read = self._weflow
        elif "sender" in value and "timestamp" in value:
            read = self._chatlab
        else:
            raise BadRow("it lacks a sender or a time")
        self.is_recognised = True
        return read(value)

    def _weflow(self, message: Fields) -> Record:
        get = message.get
        sender, text = words(get("senderUsername")), words(get("content"))
        kind = bodies.labelled(words(get("type")))
        if kind == Kind.OTHER:
            kind = bodies.numbered(number(get("localType") or 0))
        if kind == Kind.TEXT and get("quotedContent"):
            kind = bodies.QUOTE
        if is_group(sender) or (kind == Kind.OTHER and bodies.reads_as_notice(text)):
            kind = Kind.SYSTEM
        return Record(
            "",
            sender,
            words(get("senderDisplayName")),
            flag(get("isSend"), kind),
            self._times.seconds(get("createTime") or get("formattedTime")),
            *bodies.body(kind, text, sender),
            server_id(get("platformMessageId")),
            server_id(get("replyToMessageId")),
            bodies.sticker_in(kind, str(get("emojiMd5"))),
        )

    def _chatlab(self, message: Fields) -> Record:
        get = message.get
        self._export.marks_own = False
        sender, text = words(get("sender")), words(get("content"))
        kind = _CHATLAB_KINDS.get(number(get("type", 0)), Kind.OTHER)
        if get("chatRecords"):
            kind = Kind.FORWARD
        elif kind == Kind.TEXT and get("replyToMessageId"):
            kind = bodies.QUOTE
        if is_group(sender) or (kind in (Kind.LINK, Kind.OTHER) and bodies.reads_as_notice(text)):
            kind = Kind.SYSTEM
        return Record(
            "",
            sender,
            words(get("groupNickname") or get("accountName")),
            False,
            self._times.seconds(get("timestamp")),
            *bodies.body(kind, text, sender),
            server_id(get("platformMessageId")),
            server_id(get("replyToMessageId")),
        )

    def _chatlog(self, message: Fields) -> Record:
        get = message.get
        chat, sender, text = words(get("talker")), words(get("sender")), words(get("content"))
        kind = bodies.numbered(number(get("type")), number(get("subType") or 0))
        mine, name = flag(get("isSelf"), kind), words(get("senderName"))
        if not chat:
            raise BadRow("it has no talker")
        if chat not in self._export.chats:
            self._export.chats[chat] = Chat(chat, words(get("talkerName")))
        if mine and sender and not name and is_group(chat) and self._is_cut_text(sender):
            sender, text = "", f"{sender}:\n{text}"
        elif mine and name:
            self._export.owner = sender
        details = found if isinstance(found := get("contents"), dict) else {}
        said = bodies.body(kind, text or words(details.get("title")), sender)
        sticker = bodies.sticker_in(kind, str(details)) if details else ""
        return Record(
            chat, sender, name, mine, self._times.seconds(get("time")), *said, "", "", sticker
        )

    def _is_cut_text(self, sender: str) -> bool:
        """The tool takes the start of an own message, up to a colon, for its sender."""
        if self._export.owner:
            return sender != self._export.owner
        return not (sender.isascii() and len(sender) > 5 and " " not in sender)
