"""WeChat's own text: a name, a date line, the body, and mostly a blank line."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, pairwise

from yanshi_contracts.ingest.messages import Kind
from yanshi_history.exports.records import Export, LineNumber, Record, UnknownFormat, cut_off
from yanshi_history.exports.source import MAX_RECORD_CHARS, too_long
from yanshi_history.exports.times import WRITTEN, Times
from yanshi_history.formats.wechat import bodies

_BULLET = "·"
_MAX_TITLE_LINES = 50
_MAX_HEAD_CHARS = 120
_SAMPLE_LINES = 200
_OLD_MAC_HEAD = re.compile(r"(\S.{0,60}) (\d{4}/\d\d?/\d\d? \d\d?:\d\d(?::\d\d)?)\s*")
_HALF_A_DATE = re.compile(r"\d{4}[-/年][-/\d月日 :]*")


def read(lines: Iterable[str], export: Export, times: Times) -> Iterator[Record]:
    export.marks_own = False
    for line, name, date, body in _records(lines):
        text, notices = _without_last_notices(body)
        if text or not notices:
            kind = bodies.by_placeholder(text) if text.startswith("[") else Kind.TEXT
            yield from export.row(LineNumber(line), _record, name, date, kind, text, times)
        for notice in notices:
            yield from export.row(LineNumber(line), _record, "", date, Kind.SYSTEM, notice, times)


def is_head(line: str) -> bool:
    return _is_date(line) or _OLD_MAC_HEAD.fullmatch(line) is not None


def _record(name: str, date: str, kind: str, text: str, times: Times) -> Record:
    return Record("", "", name, False, times.seconds(date), *bodies.body(kind, text))


def _without_last_notices(body: str) -> tuple[str, list[str]]:
    """A notice is copied as a message's whole body, or with no head after a message."""
    lines, notices = body.split("\n"), []
    while lines and (not (last := lines[-1].strip()) or bodies.reads_as_notice(last)):
        notices += [last] if last else []
        lines.pop()
    return "\n".join(lines).strip(), notices[::-1]


def _records(lines: Iterable[str]) -> Iterator[tuple[int, str, str, str]]:
    """The date's line number, the name, the date and the body."""
    head: tuple[int, str, str] | None = None
    body: list[str] = []
    bulleted = False
    number = size = 0
    rest = _with_two_line_heads(lines)
    start = list(islice(rest, _SAMPLE_LINES))
    is_packed, names = _is_packed(start), set[str]()
    for number, line in enumerate(chain(start, rest), 1):
        if _is_date(line) and _ends_in_a_name(body):
            name = body[-1].strip()
            # With no blank line, it takes more to tell a head from a date inside a message.
            is_likely = (is_packed or name in names) and len(body) > 1
            if head is None:
                bulleted = name.startswith(_BULLET)
            if head is None or _is_next_head(body, bulleted, is_likely and _alike(line, head[2])):
                if head is not None:
                    yield *head, _joined(body[:-1])
                head, body, size = (number, name[bulleted:].strip(), line), [], 0
                names.add(name)
                continue
        body.append(line)
        if (size := size + len(line)) > MAX_RECORD_CHARS:
            raise too_long(number)
        if head is None and number > _MAX_TITLE_LINES:
            break
    if head is None:
        raise UnknownFormat("history.formats.no_known_start")
    if not _joined(body):
        raise cut_off(head[0])
    if _is_half_a_head(body, bulleted):
        raise cut_off(number)
    yield *head, _joined(body)


def _is_packed(lines: list[str]) -> bool:
    """Whether most heads after the first have no blank line before them."""
    dates = [place for place, line in enumerate(lines) if _is_date(line)]
    later = [place for before, place in pairwise(dates) if place - before > 2]
    return 2 * sum(not lines[place - 2].isspace() for place in later) > len(later)


def _with_two_line_heads(lines: Iterable[str]) -> Iterator[str]:
    """Older Mac clients put the name and the date on one line."""
    rest = iter(lines)
    start = [line for _, line in zip(range(_MAX_TITLE_LINES), rest, strict=False)]
    if any(map(_is_date, start)) or not _OLD_MAC_HEAD.fullmatch(_joined(start).partition("\n")[0]):
        yield from chain(start, rest)
        return
    for line in chain(start, rest):
        found = _OLD_MAC_HEAD.fullmatch(line)
        yield from ("\n", *found.groups()) if found else (line,)


def _is_date(line: str) -> bool:
    return len(line) < _MAX_HEAD_CHARS and WRITTEN.fullmatch(line.strip()) is not None


def _alike(date: str, other: str) -> bool:
    return ("年" in date) == ("年" in other)


def _ends_in_a_name(body: list[str]) -> bool:
    return bool(body) and not body[-1].isspace() and len(body[-1]) <= _MAX_HEAD_CHARS


def _is_next_head(body: list[str], bulleted: bool, needs_no_blank: bool = False) -> bool:
    is_apart = needs_no_blank or (len(body) > 1 and body[-2].isspace())
    return is_apart and (not bulleted or body[-1].lstrip()[0] == _BULLET)


def _is_half_a_head(body: list[str], bulleted: bool) -> bool:
    is_named = _ends_in_a_name(body[:-1]) and _is_next_head(body[:-1], bulleted)
    return is_named and _HALF_A_DATE.fullmatch(body[-1]) is not None


def _joined(body: list[str]) -> str:
    return "".join(body).strip()
