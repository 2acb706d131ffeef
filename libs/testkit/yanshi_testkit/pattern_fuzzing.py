"""Looks for text on which a regular expression takes more than linear time.

`python -m yanshi_testkit.pattern_fuzzing [WALKS]` prints each such pattern in the product.

A walk through a pattern gives the pieces of a text that it would match. A stretch of those pieces
is repeated, and the rest is spoilt, so that the engine must try every way to split the repeats.
Only the growth of this thread's CPU time is judged, which a busy machine does not change.
"""

import gc
import importlib
import re
import signal
import sys
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from random import Random
from typing import Any

from yanshi_testkit.patterns import find_uses

_parser = importlib.import_module("re._parser")
_compiler = importlib.import_module("re._compiler")

WALKS = 30
_COMMON = " \na0好A_.，!-\x01"
_SCREEN_CHARS, _SHORT_CHARS, _LONG_CHARS = 1500, 2000, 20_000
_MAX_GROWTH = 35
"""Ten times the text takes a linear pattern 10 times as long, and a quadratic one 100 times."""
_NEGLIGIBLE_S = 0.02
_GIVE_UP_S = 0.5


@dataclass(frozen=True, order=True)
class Text:
    start: str
    repeated: str
    end: str

    def of_length(self, length: int) -> str:
        return self.start + self.repeated * (length // len(self.repeated)) + self.end


def slow_text(pattern: re.Pattern[Any], method: str, walks: int = WALKS) -> Text | None:
    """A text on which the pattern's time grows faster than the text, if one is found."""
    timed = []
    for text in sorted(set(_texts(pattern, walks))):
        seconds = _seconds(pattern, method, text.of_length(_SCREEN_CHARS))
        if seconds >= _GIVE_UP_S:
            return text
        timed.append((seconds, text))
    slowest = [text for _, text in sorted(timed, reverse=True)[:3]]
    return next((text for text in slowest if _grows_fast(pattern, method, text)), None)


def _grows_fast(pattern: re.Pattern[Any], method: str, text: Text) -> bool:
    """Whether every one of three measurements says so."""
    for _ in range(3):
        long = _seconds(pattern, method, text.of_length(_LONG_CHARS))
        if long >= _GIVE_UP_S:
            return True
        if long < _NEGLIGIBLE_S:
            return False
        if long < _MAX_GROWTH * _seconds(pattern, method, text.of_length(_SHORT_CHARS)):
            return False
    return True


def _seconds(pattern: re.Pattern[Any], method: str, text: str) -> float:
    subject = text.encode() if isinstance(pattern.pattern, bytes) else text
    signal.signal(signal.SIGVTALRM, _give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, _GIVE_UP_S)
    started = time.thread_time()
    try:
        if method in ("match", "fullmatch", "search"):
            getattr(pattern, method)(subject)
        else:
            deque(pattern.finditer(subject), maxlen=0)
        return time.thread_time() - started
    except TimeoutError:
        return _GIVE_UP_S
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def _give_up(*_: object) -> None:
    raise TimeoutError


def _texts(pattern: re.Pattern[Any], walks: int) -> Iterator[Text]:
    tree = _parser.parse(pattern.pattern, pattern.flags)
    # A pattern with no open-ended repeat does a bounded amount of work at each place.
    if "MAXREPEAT" not in repr(tree):
        return
    random = Random(0)
    for _ in range(walks * (1 + _size(tree) // 1000)):
        walk = _Walk(random, pattern.flags)
        walk.through(tree)
        for first, last in walk.repeats:
            start, repeated = "".join(walk.pieces[:first]), "".join(walk.pieces[first:last])
            end = random.choice(("", "\x01", "a\x01", "?", "\n\x01"))
            after = "".join(walk.pieces[last : last + random.randint(0, 2)])
            if repeated:
                yield Text(start, repeated, end)
            if start + repeated + after:
                yield Text("", start + repeated + after, end)


class _Walk:
    """One random way through a parsed pattern."""

    def __init__(self, random: Random, flags: int) -> None:
        self.pieces: list[str] = []
        self.repeats: list[tuple[int, int]] = []
        """The stretches of `pieces` that an open-ended repeat made."""
        self._random, self._flags = random, flags
        # Repeats fight over a character that they all accept, so a walk keeps to one if it can.
        self._favourite = random.choice(_COMMON[:5])

    def through(self, nodes: Any) -> None:
        for operation, argument in nodes:
            match operation.name:
                case "LITERAL":
                    self._add(chr(argument))
                case "IN":
                    self._add_one_of(_accepted(operation, tuple(argument), self._flags))
                case "ANY" | "NOT_LITERAL":
                    self._add_one_of(_accepted(operation, argument, self._flags))
                case "BRANCH":
                    sizes = [_size(branch) for branch in argument[1]]
                    self.through(*self._random.choices(argument[1], sizes))
                case "SUBPATTERN" | "ASSERT" if argument[0] != -1:
                    self.through(argument[-1])
                case "ASSERT_NOT" if argument[0] != -1 and self._random.random() < 0.3:
                    self.through(argument[-1])
                case "ATOMIC_GROUP":
                    self.through(argument)
                case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                    self._repeat(*argument)

    def _repeat(self, least: int, most: int, body: Any) -> None:
        first = len(self.pieces)
        for _ in range(min(most, min(least, 40) + self._random.choice((0, 1, 1, 2)))):
            self.through(body)
        if most == _parser.MAXREPEAT:
            self.repeats.append((first, len(self.pieces)))

    def _add_one_of(self, accepted: str) -> None:
        if self._favourite in accepted and self._random.random() < 0.8:
            self._add(self._favourite)
        elif accepted:
            self._add(self._random.choice(accepted))

    def _add(self, character: str) -> None:
        self.pieces.append(character)
        if self._random.random() < 0.1:
            self._favourite = character


@cache
def _size(nodes: Any) -> int:
    """A larger part of a pattern has more ways through it, and gets more walks."""
    return len(repr(nodes))


@cache
def _accepted(operation: Any, argument: Any, flags: int) -> str:
    """Some characters that a class accepts: common ones, and those that it names."""
    named = ""
    for kind, value in argument if isinstance(argument, tuple) else ():
        if kind.name in ("LITERAL", "RANGE"):
            named += chr(value if kind.name == "LITERAL" else value[0])
    one = _compiler.compile(_parser.SubPattern(_parser.State(), [(operation, argument)]), flags)
    return "".join(character for character in _COMMON + named if one.match(character))


def main() -> int:
    walks = int(sys.argv[1]) if sys.argv[1:] else WALKS
    gc.disable()  # It would walk every module's syntax tree again and again.
    uses, slow = find_uses(), 0
    for use in uses:
        if text := slow_text(use.pattern, use.method, walks):
            slow += 1
            print(f"{use.where} {use.method} {use.pattern.pattern!r:.70} is slow on {text}")
    print(f"{slow} of {len(uses)} uses of patterns are worse than linear.")
    return 1 if slow else 0


if __name__ == "__main__":
    sys.exit(main())
