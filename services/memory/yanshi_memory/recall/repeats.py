"""Keeps one line from filling several places of a recall."""

import re
from collections.abc import Iterable, Iterator

from yanshi_contracts.memory.recall import Example, Recalled
from yanshi_memory.recall.ranking import without_spacing
from yanshi_memory.recall.terms import fold

_FACE = re.compile(r"\[[^\[\]]{1,6}\]|[\U0001f300-\U0001faff\u2600-\u27bf\ufe0f]")


def distinct_items(items: Iterable[Recalled]) -> tuple[Recalled, ...]:
    """Returns the first of each line."""
    first: dict[tuple[str, str], Recalled] = {}
    for item in items:
        first.setdefault((item.type, without_spacing(fold(item.text))), item)
    return tuple(first.values())


def distinct_examples(examples: Iterable[Example]) -> Iterator[Example]:
    """Yields the examples whose answers share no line with an earlier one, faces aside."""
    seen: set[str] = set()
    for example in examples:
        lines = {_words(bubble.text) for bubble in example.answer}
        if seen.isdisjoint(lines):
            seen |= lines
            yield example


def _words(text: str) -> str:
    return without_spacing(fold(_FACE.sub("", text).strip() or text))
