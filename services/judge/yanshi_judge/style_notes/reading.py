"""Reads what a study of one chat needs, and keeps track of whose words that is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from yanshi_contracts.common.words import Language
from yanshi_contracts.ingest.messages import Kind
from yanshi_contracts.judge.turns import Snapshot
from yanshi_judge.chats import store as chats
from yanshi_judge.chats.store import ChatKey
from yanshi_judge.lessons import store as lessons
from yanshi_judge.lessons.choosing import may_be_shown
from yanshi_judge.messages import store as lines
from yanshi_judge.snapshots.building import people_recalled, readable
from yanshi_judge.style_notes import store
from yanshi_judge.style_notes.proposals import HELD_OUT, LEAST_EVIDENCE, Material, split_lessons
from yanshi_judge.tables import LessonRow, StyleNoteRow
from yanshi_runtime.clock import LONG_AGO
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import acts_since
from yanshi_runtime.errors import BadInput
from yanshi_runtime.text.incoming import cut

_LESSONS_READ = 30
_LINES_READ = 60
_LINE_CHARS = 80
_NEW_LESSONS_WORTH_A_STUDY = 8
_NEW_LINES_WORTH_A_STUDY = 50


@dataclass(frozen=True)
class Sources:
    """The people, and the ids of the lessons, messages and memories, that a study has read."""

    people: frozenset[str]
    ids: frozenset[str]
    read_at: datetime

    def with_snapshot(self, snapshot: Snapshot) -> "Sources":
        said = (*snapshot.context, *snapshot.window)
        people = {line.sender for line in said if line.sender}
        people |= set(people_recalled(snapshot.recalled))
        people |= {person for lesson in snapshot.lessons for person in lesson.people}
        ids = {line.id for line in said} | {item.id for item in snapshot.recalled.items}
        return replace(self, people=self.people | people, ids=self.ids | ids)

    def were_withdrawn(self, tx: Tx, account: str) -> bool:
        """Whether an act of privacy has reached any of them since they were read."""
        return any(
            (act.account == account and act.person in self.people)
            or not self.ids.isdisjoint((act.message, act.memory))
            for act, _ in acts_since(tx, self.read_at)
        )


@dataclass(frozen=True)
class Reading:
    material: Material
    held_out: Sequence[LessonRow]
    notes: Sequence[StyleNoteRow]
    sources: Sources
    last_studied_at: datetime | None
    has_news: bool
    """Enough lessons, or lines of the owner's, have come since the last study."""


def read_chat(tx: Tx, key: ChatKey, language: Language, now: datetime) -> Reading:
    """Returns the chat's material. Raises if it has too few lessons to study and to replay."""
    settings = chats.settings_of(tx, [key])[key]
    latest = lessons.latest(tx, key, _LESSONS_READ)
    rows = {row.id: row for row in latest if may_be_shown(tx, row, settings)}
    studied, held_out = split_lessons([lessons.shown(row) for row in rows.values()])
    if not held_out or len(studied) + len(held_out) < HELD_OUT + LEAST_EVIDENCE:
        raise BadInput("judge.style_notes.error.too_few", least=HELD_OUT + LEAST_EVIDENCE)
    used = [rows[each.id] for each in (*studied, *held_out)]
    # No answer counts twice, and the models must not see those that the replay is measured by.
    in_lessons = {line for row in used for line in (row.answer or "").split("\n")}
    own = lines.some(tx, key, store.owners_latest_lines(tx, key, _LINES_READ))
    typed = [
        row
        for row in readable(own, settings.blocked)
        if row.kind == Kind.TEXT and in_lessons.isdisjoint((row.text or "").split("\n"))
    ]
    notes = store.accepted(tx, key, without=settings.blocked)
    declined = [n for n in store.declined(tx, key) if set(n.people).isdisjoint(settings.blocked)]
    material = Material(
        language,
        studied[::-1],
        [cut(row.text or "", _LINE_CHARS) for row in typed],
        [note.text for note in notes],
        [note.text for note in declined],
    )
    people = {person for row in used for person in row.people} | {row.sender for row in typed}
    ids = {id for row in used for id in (row.id, *row.sources)} | {row.id for row in typed}
    studied_at = store.last_studied_at(tx, key)
    since = studied_at or LONG_AGO
    return Reading(
        material,
        [rows[each.id] for each in held_out],
        notes,
        Sources(frozenset(people - {""}), frozenset(ids), now),
        studied_at,
        has_news=sum(row.at > since for row in used) >= _NEW_LESSONS_WORTH_A_STUDY
        or sum(row.archived_at > since for row in typed) >= _NEW_LINES_WORTH_A_STUDY,
    )
