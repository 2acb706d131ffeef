"""Lessons from an earlier run: each of its answers is a shadow draft, beside the real answer.

The product dates a lesson when it is made, which is years after these chats. So they are put into
the snapshot here, chosen by the function that live chat uses.
"""

from collections.abc import Collection, Mapping, Sequence

from bench.likeness.cases import Case
from yanshi_contracts.judge.likeness.lessons import Lesson, LessonKind
from yanshi_contracts.judge.turns import Snapshot
from yanshi_judge.lessons.matching import most_fitting


def lessons_from(
    earlier: Sequence[Case], drafts: Mapping[str, str], hidden: Collection[str]
) -> list[Lesson]:
    """Returns one owner's lessons, newest first, less any that would show a hidden line."""
    return [
        Lesson(
            id=case.id,
            chat=case.snapshot.chat,
            kind=LessonKind.ANSWERED,
            heard=_heard(case.snapshot),
            draft=drafts[case.id],
            answer="\n".join(case.real),
            at=case.snapshot.at,
        )
        for case in reversed(earlier)
        if case.id in drafts and not any(line.id in hidden for line in case.snapshot.window)
    ]


def with_lessons(snapshot: Snapshot, newest_first: Sequence[Lesson]) -> Snapshot:
    known = [lesson for lesson in newest_first if lesson.at < snapshot.window[0].at]
    chosen = most_fitting(_heard(snapshot), known, budget=snapshot.settings.context_tokens // 10)
    return snapshot.model_copy(update={"lessons": chosen})


def _heard(snapshot: Snapshot) -> str:
    return "\n".join(line.text for line in snapshot.window)
