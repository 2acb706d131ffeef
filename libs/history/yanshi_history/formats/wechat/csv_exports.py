"""The CSVs of PyWxDump, WeFlow, WeChatMsg and MemoTrace."""

import json
import re
from collections.abc import Callable, Iterator
from operator import itemgetter
from typing import Any

from yanshi_contracts.ingest.messages import Kind
from yanshi_history.exports.records import Chat, Export, LineNumber, Record, UnknownFormat
from yanshi_history.exports.source import Source, lines_of
from yanshi_history.exports.times import Times
from yanshi_history.formats import csv_rows
from yanshi_history.formats.csv_rows import Header, plain
from yanshi_history.formats.fields import flag, number, server_id
from yanshi_history.formats.wechat import bodies
from yanshi_runtime.text.files import decoded

NAMES_FILE = "users.json"
_MAX_NAMES_BYTES = 16 * 2**20
_NOBODY = ("未知", "系统")
_OWN_NAME = "我"
_WECHAT_ID = re.compile(r"[A-Za-z][\w@.-]{4,}", re.ASCII)

Row = list[str]
Reader = Callable[[Row], Record]


def is_header(names: list[str]) -> bool:
    """Three of a layout's columns are enough, so that a missing one can be named."""
    return any(len(marks.intersection(names)) >= 3 for marks in _LAYOUTS)


def read(source: Source, header: Header, export: Export, times: Times) -> Iterator[Record]:
    layout = _LAYOUTS[max(_LAYOUTS, key=lambda marks: len(marks.intersection(header.names)))]
    record = layout(source, header, export, times)
    with source.text() as stream:
        for line, row in csv_rows.rows(lines_of(stream), header, export):
            row.append("")
            yield from export.row(LineNumber(line), record, row)


def _columns(header: Header, needed: str, optional: str = "") -> Callable[[Row], Any]:
    """A column that is absent reads as the empty cell that `read` puts after each row."""
    places = {name: place for place, name in enumerate(header.names)}
    if missing := [name for name in needed.split() if plain(name) not in places]:
        raise UnknownFormat("history.formats.no_column", line=header.line, column=missing[0])
    return itemgetter(*(places.get(plain(name), -1) for name in f"{needed} {optional}".split()))


def _weclone(source: Source, header: Header, export: Export, times: Times) -> Reader:
    """PyWxDump has ids and `room_name`. WeFlow has names, and files most things as text."""
    cells = _columns(header, "type_name is_sender talker msg CreateTime", "MsgSvrID room_name src")
    has_ids = "roomname" in header.names
    names = _names_beside(source) if has_ids else {}

    def record(row: Row) -> Record:
        label, mine, talker, text, time, id, room, src = cells(row)
        kind, talker, room = bodies.labelled(label.strip()), talker.strip(), room.strip()
        if room not in export.chats:
            export.chats[room] = Chat(room, names.get(room, ""))
        sender, name = (talker, names.get(talker, "")) if has_ids else ("", talker)
        if has_ids and talker in _NOBODY:
            sender, name = "", talker
        elif not has_ids and kind == Kind.TEXT:
            kind = Kind.SYSTEM if bodies.reads_as_notice(text) else bodies.by_placeholder(text)
            kind = bodies.QUOTE if kind == Kind.TEXT and "[引用 " in text else kind
        said = bodies.body(kind, text, sender)
        at, sticker = times.seconds(time), bodies.sticker_in(kind, src)
        return Record(room, sender, name, flag(mine, kind), at, *said, server_id(id), "", sticker)

    return record


def _wechatmsg(source: Source, header: Header, export: Export, times: Times) -> Reader:
    cells = _columns(
        header,
        "Type IsSender StrContent Sender",
        "SubType CreateTime StrTime TalkerId Remark NickName",
    )
    has_all_chats = _has_all_chats(source, header)

    def record(row: Row) -> Record:
        type, mine, text, sender, subtype, seconds, time, talker, remark, nickname = cells(row)
        kind, sender = bodies.numbered(number(type), number(subtype or 0)), sender.strip()
        name, talker = (remark or nickname).strip(), talker.strip()
        if has_all_chats:
            export.chats.setdefault(talker, Chat(name=name))
            sender, name = "", sender
        # A spreadsheet may have rounded the seconds to 1.71742E+09.
        at = times.seconds(int(seconds) if seconds.isdecimal() and len(seconds) < 14 else time)
        said, sticker = bodies.body(kind, text, sender), bodies.sticker_in(kind, text)
        return Record(talker, sender, name, flag(mine, kind), at, *said, "", "", sticker)

    return record


def _has_all_chats(source: Source, header: Header) -> bool:
    """Then `Sender` is a name, and the names beside it are the chat's."""
    cells, talkers = _columns(header, "IsSender Sender", "TalkerId"), set()
    has_names = False
    with source.text() as stream:
        for _, row in csv_rows.rows(lines_of(stream), header, Export()):
            mine, sender, talker = (cell.strip() for cell in cells([*row, ""]))
            talkers.add(talker)
            if mine == "1" and sender:
                return bool(sender == _OWN_NAME)
            has_names |= bool(sender) and not _WECHAT_ID.fullmatch(sender)
    return has_names or len(talkers) > 1


def _memotrace(source: Source, header: Header, export: Export, times: Times) -> Reader:
    cells = _columns(header, "类型 发送人 时间 内容", "消息ID")
    export.marks_own = False

    def record(row: Row) -> Record:
        label, name, time, text, id = cells(row)
        said = bodies.body(bodies.labelled(label.strip()), text)
        return Record("", "", name.strip(), False, times.seconds(time), *said, server_id(id))

    return record


def _names_beside(source: Source) -> dict[str, str]:
    """Names are only for showing, so a list that cannot be read is done without."""
    try:
        with source.open_beside(NAMES_FILE) as file:
            users = json.loads(decoded(file.read(_MAX_NAMES_BYTES)))
        return {id: str(u.get("nickname") or u.get("remark") or "") for id, u in users.items()}
    except (OSError, ValueError, AttributeError, RecursionError):
        return {}


_LAYOUTS: dict[frozenset[str], Callable[[Source, Header, Export, Times], Reader]] = {
    frozenset(("typename", "talker", "msg", "msgsvrid", "issender")): _weclone,
    frozenset(("strcontent", "strtime", "sender", "talkerid", "type", "issender")): _wechatmsg,
    frozenset(("类型", "发送人", "时间", "内容")): _memotrace,
}
