"""How unlike two sets of lines are in manner."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise

Profile = dict[str, float]

_TOKEN = re.compile(
    r"\[[^\[\]\s]{1,8}\]|[A-Za-z]+(?:'[a-z]+)?|\d+|([^\w\s])\1+|\S| (?=[^\x00-\x7f])"
)


class Scale:
    """Distances from one speaker's lines: 0 is the same habits, and 1 is none in common."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._own = _profile(lines)

    def distance(self, lines: Iterable[str]) -> float:
        other = _profile(lines)
        return 1 - sum(weight * other.get(mark, 0) for mark, weight in self._own.items())


def _profile(lines: Iterable[str]) -> Profile:
    """The root of each mark's count of lines, so that no one habit drowns the rest."""
    counts = Counter(mark for line in lines for mark in set(_marks(line)))
    size = math.sqrt(counts.total())
    return {mark: math.sqrt(count) / size for mark, count in counts.items()}


def _marks(line: str) -> Iterator[str]:
    tokens = [found[0] for found in _TOKEN.finditer(line)]
    if not tokens:
        return
    yield from tokens
    shapes = list(map(_shape, tokens))
    yield f"length {len(tokens).bit_length()}"
    yield f"opens {tokens[0]}"
    yield f"opens as {shapes[0]}"
    yield f"ends as {shapes[-1]}"
    yield f"ends {tokens[-1]}"
    yield from (f"{first} then {second}" for first, second in pairwise(shapes))


def _shape(token: str) -> str:
    if token.isascii() and token[0].isalpha():
        return "a" if token.islower() else "A" if token.isupper() else "Aa"
    return "0" if token.isdecimal() else "字" if token.isalpha() else token
