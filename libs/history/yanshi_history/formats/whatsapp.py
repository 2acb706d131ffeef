"""WhatsApp's text: `[date time] name: text` from iOS, and `date time - name: text` from Android."""

import re
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from yanshi_contracts.ingest.long_tasks import DateOrder
from yanshi_contracts.ingest.messages import Kind, short_form
from yanshi_history.exports.records import AmbiguousDate, Export, Record
from yanshi_history.exports.source import MAX_RECORD_CHARS, Source, lines_of, too_long
from yanshi_history.exports.times import HALF_OF_DAY, Times

_MARKS = "\u200e\u200f\u202a\u202c\u2068\u2069"
"""Invisible. On iOS one leads whatever WhatsApp wrote itself."""
_WITHOUT_MARKS = str.maketrans("", "", _MARKS)
_HEAD = re.compile(
    rf"[{_MARKS}]?\[?(\d{{1,4}})[-/.年] ?(\d\d?)[-/.月] ?(\d{{1,4}})[.日]?[,，]?\s"
    rf"(?P<before>{HALF_OF_DAY})?\s?(?P<clock>\d\d?[:.]\d\d(?:[:.]\d\d)?)"
    rf"(?:\s?(?:(?P<letter>[ap])\.?\s?m\.?|(?P<after>{HALF_OF_DAY})))?(?:\]\s?|\s[-–]\s)",
    re.IGNORECASE,
)
_SENDER = re.compile(r'([^:"“\n]{1,100}):(?: |$)', re.MULTILINE)
_PLACEHOLDER = re.compile(
    r"<(?:Media omitted|省略影音内容|已?省略多?媒體(?:檔案)?)>"
    r"|(?:[^\n]{1,200} (?=document))?"
    r"(?:image|video|audio|sticker|GIF|document|Contact card) omitted"
    r"|(?:图[像片]|照片|视频|音频|贴图|文档|圖片|影片|音訊|貼圖|GIF ?)已(?:忽略|省略|略去)"
    r"|<(?:attached|附件|已附加)[:：][^\n<>]{1,200}>"
    r"|[^\n]{1,200}\.\w{2,5} [(（](?:file attached|文件附件|附件檔案)[)）]"
    r"|[Ll]ocation: https://maps\.\S+"
)
_MEDIA = {
    Kind.FILE: re.compile("document|文档"),
    Kind.STICKER: re.compile("sticker|STICKER|STK-|GIF|贴图|貼圖"),
    Kind.IMAGE: re.compile("image|PHOTO|IMG-|图[像片]|照片|圖片"),
    Kind.VIDEO: re.compile("video|VIDEO|VID-|视频|影片"),
    Kind.VOICE: re.compile("audio|AUDIO|PTT-|AUD-|音频|音訊"),
    Kind.LOCATION: re.compile("ocation: "),
    Kind.CARD: re.compile(r"Contact card|\.vcf"),
}
_DELETED = re.compile(
    r"(?:This message was deleted|You deleted this message"
    r"|(?:这条|此)消息已被?删除|[你您]已?删除了?(?:这条|此)消息)[.。]?"
)
_EDITED = re.compile(r" ?<(?:This message was edited|(?:这条|此)消息已(?:经过)?编辑)[.。]?>$")


class _Entry(NamedTuple):
    line: int
    head: re.Match[str]
    rest: str


def is_start(line: str) -> bool:
    return _HEAD.match(line.lstrip()) is not None


def read(source: Source, export: Export, times: Times) -> Iterator[Record]:
    export.marks_own = False
    order = _date_order(source, times.order)
    for entry in _entries(source):
        yield from export.row(entry, _record, entry, order, times)


def _entries(source: Source) -> Iterator[_Entry]:
    """A line with no head continues the message before it."""
    head: re.Match[str] | None = None
    body: list[str] = []
    start = size = 0
    with source.text() as stream:
        for number, line in enumerate(lines_of(stream), 1):
            if found := _HEAD.match(line.lstrip()):
                if head is not None:
                    yield _Entry(start, head, "".join(body))
                head, body, start, size = found, [found.string[found.end() :]], number, 0
            elif (size := size + len(line)) > MAX_RECORD_CHARS:
                raise too_long(number)
            else:
                body.append(line)
    if head is not None:
        yield _Entry(start, head, "".join(body))


def _date_order(source: Source, hints: DateOrder | None) -> DateOrder:
    """Returns the reading under which the most dates exist, and then the fewest go backwards."""
    orders: tuple[DateOrder, ...] = ("dmy", "mdy")
    impossible, backwards = dict.fromkeys(orders, 0), dict.fromkeys(orders, 0)
    latest = dict.fromkeys(orders, date.min)
    doubt: _Entry | None = None
    for entry in _entries(source):
        if len(entry.head[1]) == 4:
            return "ymd"
        if hints:
            return hints
        if doubt is None and int(entry.head[1]) != int(entry.head[2]):
            doubt = entry
        for order in orders:
            try:
                day = date(*_year_month_day(entry.head, order))
            except ValueError:
                impossible[order] += 1
            else:
                backwards[order] += day < latest[order]
                latest[order] = day
    faults = {order: (impossible[order], backwards[order]) for order in orders}
    if doubt is not None and faults["dmy"] == faults["mdy"]:
        raise AmbiguousDate("/".join(doubt.head.group(1, 2, 3))).at_line(doubt.line)
    return min(orders, key=faults.__getitem__)


def _year_month_day(head: re.Match[str], order: DateOrder) -> tuple[int, int, int]:
    year, month, day = (int(head[order.index(part) + 1]) for part in "ymd")
    return year + 2000 if year < 100 else year, month, day


def _record(entry: _Entry, order: DateOrder, times: Times) -> Record:
    head = entry.head
    day = "{:04}/{}/{}".format(*_year_month_day(head, order))
    clock = (head["before"] or head["after"] or "") + head["clock"].replace(".", ":")
    at = times.seconds(f"{day} {clock}" + (f" {head['letter']}m" if head["letter"] else ""))
    if not (sender := _SENDER.match(entry.rest)):
        return Record("", "", "", False, at, Kind.SYSTEM, _visible(entry.rest))
    # iOS puts a tilde before a name that is not in the address book.
    name = _visible(sender[1]).removeprefix("~").strip()
    return Record("", "", name, False, at, *_body(entry.rest[sender.end() :]))


def _body(written: str) -> tuple[str, str]:
    text = _EDITED.sub("", _visible(written))
    first, _, caption = text.partition("\n")
    if _DELETED.fullmatch(text):
        return Kind.REVOKE, short_form(Kind.REVOKE)
    if not text or _PLACEHOLDER.fullmatch(first):
        unknown = Kind.FILE if "." in first else Kind.OTHER
        kind = next((kind for kind, mark in _MEDIA.items() if mark.search(first)), unknown)
        return kind, short_form(kind, caption.strip())
    return (Kind.SYSTEM if written.startswith("\u200e") else Kind.TEXT), text


def _visible(text: str) -> str:
    return text.translate(_WITHOUT_MARKS).strip()
