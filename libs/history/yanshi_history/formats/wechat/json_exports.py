"""The JSON of WeFlow, echotrace, ChatLab, chatlog and QQ Chat Exporter, in any order of keys."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from yanshi_channels.wechat.ids import is_group
from yanshi_contracts.common.words import phrase
from yanshi_contracts.ingest.messages import Kind
from yanshi_history.exports.records import (
    BadRow,
    Chat,
    Export,
    LineNumber,
    Record,
    UnknownFormat,
    cut_off,
)
from yanshi_history.exports.source import Source, lines_of
from yanshi_history.exports.times import Times
from yanshi_history.formats import qq
from yanshi_history.formats.fields import Fields, flag, number, server_id, table, words
from yanshi_history.formats.json_stream import DECODER, JsonStream
from yanshi_history.formats.wechat import bodies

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


def read_document(source: Source, export: Export, times: Times) -> Iterator[Record]:
    reader = _Reader(export, times, _Headers(source))
    with source.text() as stream:
        walk = JsonStream(stream.read)
        for value in _messages(walk, reader):
            yield from export.row(walk, reader.record, value)
    if not reader.is_recognised:
        raise UnknownFormat("history.formats.other_json")


def read_lines(source: Source, export: Export, times: Times) -> Iterator[Record]:
    reader = _Reader(export, times, _Headers(None))
    with source.text() as stream:
        for line, text in enumerate(lines_of(stream), 1):
            if not (stripped := text.strip()) or stripped[0] == "#":
                continue
            try:
                value = DECODER.decode(stripped)
            except (ValueError, RecursionError):
                if not text.endswith(("\n", "}")):
                    raise cut_off(line) from None
                export.skip(line, phrase("history.formats.not_json"))
                continue
            yield from export.row(LineNumber(line), reader.record, value)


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
        raise UnknownFormat("history.formats.second_json", line=walk.line)


class _Headers:
    """The parts of a document that messages refer to, each looked up when one first needs it."""

    def __init__(self, document: Source | None) -> None:
        self._document = document

    @cached_property
    def senders(self) -> dict[str, tuple[str, str]]:
        """The id and the name for each `senderID` of WeFlow's Arkme JSON."""
        return {
            words(each.get("senderID")): (words(each.get("wxid")), _name_of(each))
            for each in self._tables("senders")
        }

    @cached_property
    def members(self) -> dict[str, str]:
        """The name for each id, from ChatLab."""
        return {words(each.get("platformId")): _name_of(each) for each in self._tables("members")}

    @cached_property
    def qq_chat(self) -> Fields:
        return {key: value for info in self._tables("chatInfo") for key, value in info.items()}

    def _tables(self, wanted: str) -> Iterator[Fields]:
        if self._document is None:
            return
        with self._document.text() as stream:
            walk = JsonStream(stream.read)
            for key in walk.keys() if walk.peek() == "{" else ():
                if key == wanted:
                    yield from map(table, walk.elements() if walk.peek() == "[" else [walk.value()])
                    return
                walk.skip()


def _name_of(person: Fields) -> str:
    """Returns the first of a person's names that is not merely their id."""
    id = person.get("platformId") or person.get("wxid") or person.get("sender")
    for key in ("displayName", "groupNickname", "accountName", "remark", "nickname"):
        if (name := person.get(key)) and name != id:
            return words(name)
    return ""


class _Reader:
    def __init__(self, export: Export, times: Times, headers: _Headers) -> None:
        self._headers = headers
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
            raise BadRow("history.formats.not_a_message")
        if value.get("_type") == "header":
            self.note(value.get("meta"))
            return None
        if value.get("_type") == "member":
            self._headers.members[words(value.get("platformId"))] = _name_of(value)
            return None
        if "isSelf" in value:
            read = self._chatlog
        elif "isSend" in value or "createTime" in value:
            read = self._weflow
        elif isinstance(value.get("sender"), dict):
            read = self._qq
        elif "sender" in value and "timestamp" in value:
            read = self._chatlab
        else:
            raise BadRow("history.formats.lacks_fields")
        self.is_recognised = True
        return read(value)

    def _weflow(self, message: Fields) -> Record:
        get = message.get
        sender, name = words(get("senderUsername")), words(get("senderDisplayName"))
        if not sender and "senderID" in message:
            sender, name = self._headers.senders.get(words(get("senderID")), ("", name))
        text = words(get("content"))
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
            name,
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
            _name_of(message) or self._headers.members.get(sender) or words(get("accountName")),
            False,
            self._times.seconds(get("timestamp")),
            *bodies.body(kind, text, sender),
            server_id(get("platformMessageId")),
            server_id(get("replyToMessageId")),
        )

    def _qq(self, message: Fields) -> Record:
        if not (info := self._headers.qq_chat):
            raise UnknownFormat("history.formats.no_chat_info")
        if not self._export.chats:
            self._export.chats[""] = qq.chat(info)
            self._export.marks_own = bool(info.get("selfUin") or info.get("selfUid"))
        return qq.record(message, info, self._times)

    def _chatlog(self, message: Fields) -> Record:
        get = message.get
        chat, sender, text = words(get("talker")), words(get("sender")), words(get("content"))
        kind = bodies.numbered(number(get("type")), number(get("subType") or 0))
        mine, name = flag(get("isSelf"), kind), words(get("senderName"))
        if not chat:
            raise BadRow("history.formats.no_talker")
        if chat not in self._export.chats:
            self._export.chats[chat] = Chat(chat, words(get("talkerName")))
        if mine and sender and not name and is_group(chat) and self._is_cut_text(sender):
            sender, text = "", f"{sender}:\n{text}"
        elif mine and name:
            self._export.owner = sender
        details = table(get("contents"))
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
