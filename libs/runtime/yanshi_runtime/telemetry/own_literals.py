"""Tells Yanshi's own words from everyone else's, by whether they stand in its source.

No list of names and secrets is ever whole, so a report keeps only what is known to be neither.
"""

import ast
import re
from collections.abc import Collection, Iterator
from functools import cache
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path
from string import Formatter

from yanshi_contracts.common.words import texts_of

HIDDEN = "…"

_MIN_PHRASE_CHARS = 6
_STATUS = re.compile(r"\b(?:HTTP|ret|retcode|errcode|code) -?\d{1,4}\b\)?")


@cache
def literals_in(*packages: str) -> frozenset[str]:
    """Returns every string that is written in these packages' source and catalogue."""
    return frozenset(
        text for package in packages for text in (*_literals(package), *_catalogued(package))
    )


def only_own_words(text: str, literals: Collection[str]) -> str:
    """Returns the text with all hidden but Yanshi's own phrases, and status codes."""
    if text in literals:
        return text
    kept = [False] * len(text)
    spans = [found.span() for found in _STATUS.finditer(text)]
    for phrase in filter(_is_phrase, literals):
        if (start := text.find(phrase)) >= 0:
            spans.append((start, start + len(phrase)))
    for start, end in spans:
        kept[start:end] = [True] * (end - start)
    runs = groupby(zip(kept, text, strict=True), key=lambda pair: pair[0])
    return "".join("".join(char for _, char in run) if is_own else HIDDEN for is_own, run in runs)


def _is_phrase(literal: str) -> bool:
    """Returns whether a literal is more than one word, which could be part of a name."""
    return len(literal) >= _MIN_PHRASE_CHARS and " " in literal


def _catalogued(package: str) -> Iterator[str]:
    """Yields the pieces of each text that stand between its arguments."""
    for texts in texts_of(package.removeprefix("yanshi_")).values():
        for text in texts:
            yield from (piece for piece, *_ in Formatter().parse(text))


def _literals(package: str) -> Iterator[str]:
    spec = find_spec(package)
    assert spec is not None and spec.origin is not None
    for file in Path(spec.origin).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield node.value
