"""Walks JSON that is too large to load, one value at a time."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from yanshi_history.exports.records import Unreadable, cut_off
from yanshi_history.exports.source import MAX_RECORD_CHARS, too_long
from yanshi_runtime.text.incoming import clean

_CHUNK_CHARS = 2**16
_LONGEST_TOKEN = 12
_TOKEN = re.compile(r"\S")
DECODER = json.JSONDecoder(strict=False)


class JsonStream:
    def __init__(self, read: Callable[[int], str]) -> None:
        self._read = read
        self._text = ""
        self._at = self._start = 0
        self._lines_before = 0

    @property
    def line(self) -> int:
        """Where the latest value began."""
        return self._line_of(self._start)

    def peek(self) -> str:
        """The next character that is not a space, or nothing at the end."""
        while not (found := _TOKEN.search(self._text, self._at)):
            self._at = len(self._text)
            if not self._read_more():
                return ""
        self._at = found.start()
        return found[0]

    def value(self) -> Any:
        self.peek()
        while True:
            self._start = self._at
            try:
                value, end = DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                near_the_end = error.pos > len(self._text) - _LONGEST_TOKEN
                if not (near_the_end or error.msg.startswith("Unterminated")):
                    raise self._broken(error.pos) from None
                if not self._read_more():
                    is_closed = self._text[error.pos :].strip().endswith(("}", "]"))
                    if is_closed and not error.msg.startswith("Unterminated"):
                        raise self._broken(error.pos) from None
                    raise cut_off(self.line) from None
            except (RecursionError, ValueError):
                raise self._broken(self._at) from None
            else:
                # A number may go on in the next chunk.
                if end < len(self._text) or not self._read_more():
                    self._at = end
                    return value

    def elements(self) -> Iterator[Any]:
        for _ in self._each("[", "]"):
            yield self.value()

    def indexes(self) -> Iterator[int]:
        """The caller reads or skips each element."""
        for index, _ in enumerate(self._each("[", "]")):
            yield index

    def keys(self) -> Iterator[str]:
        """The caller reads or skips each key's value."""
        for _ in self._each("{", "}"):
            key = self.value()
            self._take(":")
            yield str(key)

    def skip(self) -> None:
        """Without holding it whole: avatars can be most of a file."""
        if self.peek() == "{":
            for _ in self.keys():
                self.value()
        elif self.peek() == "[":
            for _ in self.elements():
                pass
        else:
            self.value()

    def _each(self, opening: str, closing: str) -> Iterator[None]:
        self._take(opening)
        if self.peek() == closing:
            self._at += 1
            return
        yield
        while self._take("," + closing) == ",":
            yield

    def _take(self, allowed: str) -> str:
        if not (found := self.peek()):
            raise cut_off(self._line_of(self._at))
        if found not in allowed:
            raise self._broken(self._at)
        self._at += 1
        return found

    def _read_more(self) -> bool:
        kept = len(self._text) - self._at
        if kept > MAX_RECORD_CHARS:
            raise too_long(self._line_of(self._at))
        if not (more := self._read(max(_CHUNK_CHARS, kept))):
            return False
        self._lines_before += self._text.count("\n", 0, self._at)
        self._text, self._at, self._start = self._text[self._at :] + more, 0, 0
        return True

    def _line_of(self, position: int) -> int:
        return self._lines_before + self._text.count("\n", 0, position) + 1

    def _broken(self, position: int) -> Unreadable:
        near = self._text[max(0, position - 20) : position + 20]
        return Unreadable(
            "history.formats.broken_json", line=self._line_of(position), near=clean(near)
        )
