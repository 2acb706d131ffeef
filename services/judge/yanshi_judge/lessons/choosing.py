"""What a chat has been taught, as one snapshot has it."""

from dataclasses import dataclass
from datetime import datetime

from yanshi_contracts.judge.chats import ChatSettings
from yanshi_contracts.judge.likeness.lessons import Lesson
from yanshi_contracts.judge.turns import Snapshot
from yanshi_judge.chats.store import ChatKey
from yanshi_judge.lessons import store
from yanshi_judge.lessons.matching import most_fitting
from yanshi_judge.style_notes import store as style_notes
from yanshi_judge.tables import LessonRow
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import People, Tombstones, together

_SHARE_OF_CONTEXT = 10
_LEAST_TOKENS = 300


@dataclass(frozen=True)
class Taught:
    lessons: tuple[Lesson, ...]
    style_notes: tuple[str, ...]
    people: People

    def added_to(self, snapshot: Snapshot) -> Snapshot:
        if not (self.lessons or self.style_notes):
            return snapshot
        return snapshot.model_copy(
            update={"lessons": self.lessons, "style_notes": self.style_notes}
        )


def read_taught(
    key: ChatKey, heard: str, settings: ChatSettings, tx: Tx, *, before: datetime | None = None
) -> Taught:
    """Returns the chat's style notes and its most fitting lessons, or those from `before` then."""
    rows = {
        row.id: row
        for row in store.candidates(tx, key, heard)
        if may_be_shown(tx, row, settings) and (before is None or row.at < before)
    }
    budget = max(_LEAST_TOKENS, settings.context_tokens // _SHARE_OF_CONTEXT)
    chosen = most_fitting(heard, [store.shown(row) for row in rows.values()], budget)
    notes = style_notes.accepted(tx, key, without=settings.blocked)
    people = together(
        *(dict.fromkeys(each.people, rows[each.id].heard_at) for each in chosen),
        *(dict.fromkeys(note.people, note.at) for note in notes),
    )
    return Taught(chosen, tuple(note.text for note in notes), people)


def may_be_shown(tx: Tx, row: LessonRow, settings: ChatSettings) -> bool:
    """Whether a model may see the lesson: nobody in it is blocked, or is being erased."""
    gone = Tombstones.load(tx).or_forgotten.covers(row.account, row.people, row.heard_at)
    return not gone and set(row.people).isdisjoint(settings.blocked)
