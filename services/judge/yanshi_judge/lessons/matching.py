"""Which lessons fit a moment. No clock or database inside."""

import re
from collections.abc import Sequence

from yanshi_contracts.judge.likeness.lessons import Lesson
from yanshi_runtime.erasure.repeats import folded
from yanshi_runtime.models.tokens import estimate_tokens

MAX_TERMS = 24
MAX_SHOWN = 6

_MAX_ALIKE = 4
_TOKENS_OF_LABELS = 16
_CHARS_COMPARED = 300
_MENTION = re.compile(r"@\S{1,40}\s")
_PIECE = re.compile(r"([\u3400-\u9fff]+)|[^\W\u3400-\u9fff]+")


def terms_of(text: str) -> list[str]:
    """Returns the text's words and pairs of Chinese characters, the last first, after the whole.

    The whole finds a line that was heard before, however common its parts are.
    """
    parts: list[str] = []
    for piece in _PIECE.finditer(_MENTION.sub("", folded(text[-_CHARS_COMPARED:]))):
        run = piece[0]
        is_paired = piece[1] is not None and len(run) > 1
        parts += [run[start : start + 2] for start in range(len(run) - 1)] if is_paired else [run]
    return list(dict.fromkeys([" ".join(parts) or text[-_CHARS_COMPARED:], *reversed(parts)]))


def most_fitting(heard: str, newest_first: Sequence[Lesson], budget: int) -> tuple[Lesson, ...]:
    """Returns the lessons most like what is heard now, and then the latest, within the budget."""
    terms = set(terms_of(heard))
    likeness = {each.id: _overlap(terms, set(terms_of(each.heard))) for each in newest_first}
    ranked = sorted(newest_first, key=lambda each: -likeness[each.id])
    alike = [each for each in ranked[:_MAX_ALIKE] if likeness[each.id]]
    chosen: dict[tuple[str, str | None], Lesson] = {}
    for lesson in (*alike, *newest_first):
        if len(chosen) == MAX_SHOWN:
            break
        cost = _TOKENS_OF_LABELS + estimate_tokens(f"{lesson.heard}{lesson.draft}{lesson.answer}")
        words = (lesson.heard, lesson.answer or lesson.draft)
        if words not in chosen and cost <= budget:
            chosen[words] = lesson
            budget -= cost
    return tuple(chosen.values())


def _overlap(one: set[str], other: set[str]) -> float:
    return 2 * len(one & other) / (len(one) + len(other))
