"""What a revoke, or the deletion of a memory, does to lessons and style notes."""

from datetime import datetime, timedelta

from yanshi_contracts.common.erasure import WordsWithdrawn
from yanshi_contracts.judge.likeness.lessons import LessonKind
from yanshi_judge.lessons import store
from yanshi_judge.messages import store as lines
from yanshi_judge.style_notes import store as style_notes
from yanshi_judge.tables import LessonRow
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.repeats import repeats

_SENT_WITHIN = timedelta(minutes=1)
"""The line in which an edit or a draft went out is dated about when its lesson is."""


def withdraw_lessons(tx: Tx, act: WordsWithdrawn, now: datetime) -> None:
    if act.memory:
        store.remove_made_from(tx, act.account, act.memory)
        style_notes.remove_made_from(tx, act.memory, now)
    elif act.message:
        _withdraw_message(tx, act, now)


def _withdraw_message(tx: Tx, act: WordsWithdrawn, now: datetime) -> None:
    line = lines.one(tx, (act.account, act.chat), act.message)
    if line is None:
        return

    def holds_it(lesson: LessonRow) -> bool:
        # The id of a line that was sent for the owner or the twin came too late for its lesson.
        is_sent_here = not line.sender and (lesson.account, lesson.chat) == (act.account, act.chat)
        said = f"{lesson.draft or ''}\n{lesson.answer or ''}".split("\n")
        is_its_line = is_sent_here and (line.text in said or line.text == lesson.answer)
        if act.message in lesson.sources or (line.text and is_its_line):
            return True
        # A draft may also have had the words from a summary, a quote, an example or a lesson.
        chosen = lesson.answer if lesson.kind == LessonKind.CHOSEN else None
        written = f"{lesson.draft or ''}\n{chosen or ''}"
        return line.sender in lesson.people and repeats(written, line.text or "")

    later = store.made_since(tx, line.archived_at - _SENT_WITHIN)
    gone = [lesson.id for lesson in later if holds_it(lesson)]
    store.remove(tx, gone)
    for source in (act.message, *gone):
        style_notes.remove_made_from(tx, source, now)
