"""Makes a turn's lesson of words that may still be kept."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from yanshi_contracts.ingest.messages import Origin
from yanshi_contracts.judge.likeness.lessons import LessonKind
from yanshi_judge.chats import store as chats
from yanshi_judge.lessons import store, turn_store
from yanshi_judge.messages import store as lines
from yanshi_judge.messages import withdrawn
from yanshi_judge.messages.store import StoredLine
from yanshi_judge.runs import store as runs
from yanshi_judge.snapshots.building import MAX_LINES, people_in, readable
from yanshi_judge.tables import LessonRow, TwinTurnRow
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.repeats import repeats
from yanshi_runtime.erasure.tombstones import Tombstones
from yanshi_runtime.text.incoming import cut

_LINES_HEARD = 3
_HEARD_CHARS = 100
_DRAFT_CHARS = 200
_ANSWER_CHARS = 300


@dataclass(frozen=True)
class Answer:
    """What the owner said, or would have said."""

    text: str
    said_in: Sequence[StoredLine] = ()
    """The owner's own lines that hold the text, where there are any."""


def heard_in(tx: Tx, turn: TwinTurnRow) -> list[StoredLine]:
    """Returns the readable lines that the turn answered: those said to the twin, if any were."""
    key = (turn.account, turn.chat)
    blocked = chats.settings_of(tx, [key])[key].blocked
    rows = readable(lines.some(tx, key, runs.messages_of(tx, turn.run)[-MAX_LINES:]), blocked)
    addressed = [row for row in rows if row.addressed]
    return (addressed or [row for row in rows if row.origin == Origin.OTHER])[-_LINES_HEARD:]


def heard_text(heard: Sequence[StoredLine]) -> str:
    return "\n".join(cut(" ".join((row.text or "").split()), _HEARD_CHARS) for row in heard)


def is_draft_withdrawn(tx: Tx, turn: TwinTurnRow) -> bool:
    """Whether the turn's draft was revoked, or answers or repeats words that were withdrawn."""
    acts = withdrawn.missed_by(withdrawn.recent(tx, turn.opened_at), turn.account, turn.opened_at)
    revoked = [act.message for act in acts if act.message and act.chat == turn.chat]
    if revoked and turn_store.has_revoked_line(tx, turn, revoked):
        return True
    return withdrawn.forbids(tx, acts, turn.run, turn.draft or "")


def write_lesson(
    tx: Tx,
    turn: TwinTurnRow,
    kind: LessonKind,
    answer: Answer | None,
    now: datetime,
    heard: Sequence[StoredLine] = (),
) -> LessonRow | None:
    """Stores the turn's lesson, unless its words were withdrawn. `heard` replaces its window."""
    heard = heard[-_LINES_HEARD:] or heard_in(tx, turn)
    if not heard or (turn.draft is not None and is_draft_withdrawn(tx, turn)):
        return None
    rows = [*heard, *(answer.said_in if answer else ())]
    in_group = any(row.in_group for row in heard)
    people = sorted({*people_in(turn.chat, rows, in_group=in_group), *(turn.people or ())})
    heard_at = min(turn.opened_at, heard[0].archived_at)
    if Tombstones.load(tx).or_forgotten.covers(turn.account, people, heard_at):
        return None
    texts = [turn.draft or "", answer.text if answer and kind is LessonKind.CHOSEN else ""]
    lesson = LessonRow(
        id=store.id_for(turn.run),
        run=turn.run,
        account=turn.account,
        chat=turn.chat,
        kind=kind,
        heard=heard_text(heard),
        draft=turn.draft and cut(turn.draft, _DRAFT_CHARS),
        answer=cut(answer.text, _ANSWER_CHARS) if answer else None,
        people=people,
        sources=[*(row.id for row in rows), *_repeated(tx, turn, "\n".join(texts))],
        heard_at=heard_at,
        at=now,
    )
    store.put(tx, lesson)
    return lesson


def _repeated(tx: Tx, turn: TwinTurnRow, draft: str) -> list[str]:
    """Returns the ids of the lines and memories of the run's snapshot that the draft repeats."""
    snapshot = runs.snapshot_of(tx, turn.run) if draft.strip() else None
    if snapshot is None:
        return []
    said = [(line.id, line.text) for line in (*snapshot.context, *snapshot.window)]
    recalled = [(item.id, item.text) for item in snapshot.recalled.items]
    ids = [id for id, text in (*said, *recalled) if repeats(draft, text)]
    for shown in snapshot.lessons:
        if repeats(draft, shown.draft or "") and (row := store.find(tx, turn.account, shown.id)):
            ids += row.sources
    return list(dict.fromkeys(ids))
