"""Lessons as a model reads them."""

from collections.abc import Sequence

from yanshi_contracts.common.words import Language, say
from yanshi_contracts.judge.likeness.lessons import Lesson
from yanshi_prompts.transcript import as_data


def lesson_lines(language: Language, lessons: Sequence[Lesson]) -> list[str]:
    """Returns a line for each lesson."""
    return [
        say(
            language,
            f"prompts.lesson.{_shape(lesson)}",
            heard=as_bubbles(lesson.heard),
            draft=as_bubbles(lesson.draft or ""),
            answer=as_bubbles(lesson.answer or ""),
        )
        for lesson in lessons
    ]


def as_bubbles(text: str) -> str:
    """Returns each line of the text in brackets of its own."""
    return "".join(f"「{as_data(line)}」" for line in text.split("\n") if line.strip())


def _shape(lesson: Lesson) -> str:
    if lesson.answer is None:
        return "refused"
    if not lesson.is_in_owners_words:
        return "endorsed"
    return "answered" if lesson.draft in (None, lesson.answer) else "corrected"
