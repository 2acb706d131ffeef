"""WeChat's own text: a name, a date line, the body, and a blank line."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from yanshi_contracts.messages import Kind
from yanshi_twin.exports import bodies
from yanshi_twin.exports.records import BadRow, CutOff, Export, Record, UnknownFormat
from yanshi_twin.exports.source import MAX_RECORD_CHARS, too_long
from yanshi_twin.exports.times import WRITTEN, AmbiguousDate, Times

_BULLET = "·"
_MAX_TITLE_LINES = 50
_MAX_HEAD_CHARS = 120
_OLD_MAC_HEAD = re.compile(r"(\S.{0,60}) (\d{4}/\d\d?/\d\d? \d\d?:\d\d(?::\d\d)?)\s*")
_HALF_A_DATE = re.compile(r"\d{4}[-/年][-/\d月日 :]*")


def read(lines: Iterable[str], export: Export, times: Times) -> Iterator[Record]:
    export.marks_own = False
    for line, name, date, text in _records(lines):
        try:
            at = times.seconds(date)
        except BadRow as why:
            export.skip(line, why)
        except AmbiguousDate as doubt:
            raise doubt.at_line(line) from None
        else:
            kind = bodies.by_placeholder(text) if text.startswith("[") else Kind.TEXT
            yield Record("", "", name, False, at, *bodies.body(kind, text))


def _records(lines: Iterable[str]) -> Iterator[tuple[int, str, str, str]]:
    """The date's line number, the name, the date and the body."""
    head: tuple[int, str, str] | None = None
    body: list[str] = []
    bulleted = False
    number = size = 0
    for number, line in enumerate(_with_two_line_heads(lines), 1):
        if _is_date(line) and _ends_in_a_name(body, bulleted, is_first=head is None):
            name = body.pop().strip()
            if head is None:
                bulleted = name.startswith(_BULLET)
            else:
                yield *head, _joined(body)
            head, body, size = (number, name[bulleted:].strip(), line), [], 0
            continue
        body.append(line)
        if (size := size + len(line)) > MAX_RECORD_CHARS:
            raise too_long(number)
        if head is None and number > _MAX_TITLE_LINES:
            break
    if head is None:
        raise UnknownFormat("it has no known CSV header, no JSON, and no name above a date line")
    if not _joined(body):
        raise CutOff(head[0])
    if _is_half_a_head(body, bulleted):
        raise CutOff(number)
    yield *head, _joined(body)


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


def _ends_in_a_name(body: list[str], bulleted: bool, *, is_first: bool = False) -> bool:
    if not body or body[-1].isspace() or len(body[-1]) > _MAX_HEAD_CHARS:
        return False
    follows_a_blank = len(body) > 1 and body[-2].isspace()
    return is_first or (follows_a_blank and (not bulleted or body[-1].lstrip()[0] == _BULLET))


def _is_half_a_head(body: list[str], bulleted: bool) -> bool:
    return _ends_in_a_name(body[:-1], bulleted) and _HALF_A_DATE.fullmatch(body[-1]) is not None


def _joined(body: list[str]) -> str:
    return "".join(body).strip()
