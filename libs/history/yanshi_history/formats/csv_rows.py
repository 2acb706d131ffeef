"""The rows of a CSV, whatever separates them and whatever stands above the header."""

import csv
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from yanshi_contracts.common.words import phrase
from yanshi_history.exports.records import Export, cut_off
from yanshi_history.exports.source import MAX_RECORD_CHARS

MAX_TITLE_LINES = 50
_SEPARATORS = ",;\t|"


class Header(NamedTuple):
    line: int
    separator: str
    names: list[str]
    """As `plain` has them."""
    is_spaced: bool
    """A space follows each separator."""


def plain(name: str) -> str:
    return "".join(filter(str.isalnum, name)).lower()


def find_header(lines: Iterable[str], is_known: Callable[[list[str]], bool]) -> Header | None:
    for number, line in enumerate(islice(lines, MAX_TITLE_LINES), 1):
        for separator in _SEPARATORS:
            names = list(map(plain, line.split(separator)))
            if is_known(names):
                while not names[-1]:
                    names.pop()
                return Header(number, separator, names, f"{separator} " in line)
    return None


def rows(lines: Iterable[str], header: Header, export: Export) -> Iterator[tuple[int, list[str]]]:
    """Each with its first line. A stray quote costs its own row, and not those that it swallows."""
    csv.field_size_limit(MAX_RECORD_CHARS)
    feed = _Feed(islice(lines, header.line, None))
    width, line, cut_at = len(header.names), header.line + 1, 0
    reader = csv.reader(
        feed, delimiter=header.separator, skipinitialspace=header.is_spaced, strict=True
    )
    while True:
        feed.taken.clear()
        try:
            row = next(reader)
        except StopIteration:
            break
        except csv.Error:
            export.skip(line, phrase("history.formats.quotation_mark"))
            cut_at = cut_at or (line if feed.has_ended else 0)
            feed.give_back()
            line += 1
            continue
        if not "".join(row).strip():
            pass
        elif len(row) < width or (len(row) > width and any(row[width:])):
            export.skip(line, phrase("history.formats.columns", found=len(row), wanted=width))
            if len(row) < width and not feed.taken[-1].endswith("\n"):
                cut_at = cut_at or line
        else:
            cut_at = 0
            if row[0].isdecimal() or [plain(row[0][:30]), plain(row[1][:30])] != header.names[:2]:
                yield line, row
        line += len(feed.taken)
    if cut_at:
        raise cut_off(cut_at)


class _Feed:
    """Lines, of which all but the first of the latest row can be read again."""

    def __init__(self, lines: Iterator[str]) -> None:
        self._lines = lines
        self._again = deque[str]()
        self.taken: list[str] = []
        self.has_ended = False

    def __iter__(self) -> "_Feed":
        return self

    def __next__(self) -> str:
        line = self._again.popleft() if self._again else next(self._lines, None)
        if line is None:
            self.has_ended = True
            raise StopIteration
        self.taken.append(line)
        return line

    def give_back(self) -> None:
        self._again.extendleft(reversed(self.taken[1:]))
