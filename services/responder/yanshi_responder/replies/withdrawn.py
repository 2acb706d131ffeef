"""A turn's snapshot, less the words that were taken back while its reply was being written."""

from collections.abc import Iterable, Sequence

from yanshi_contracts.common.erasure import WordsWithdrawn
from yanshi_contracts.ingest.messages import Origin
from yanshi_contracts.judge.turns import Line, Snapshot, TurnGranted
from yanshi_contracts.memory.recall import Example, Recalled
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import acts_since


def readable_now(turn: TurnGranted, tx: Tx) -> Snapshot | None:
    """Returns what a model may still see of the turn, or None if it answers withdrawn words."""
    since = turn.snapshot.at
    acts = [act for act, _ in acts_since(tx, since) if act.at > since and _reaches(act, turn)]
    if any(map(turn.snapshot.answers_words_of, acts)):
        return None
    return without(turn.snapshot, acts) if acts else turn.snapshot


def without(snapshot: Snapshot, acts: Sequence[WordsWithdrawn]) -> Snapshot:
    """Returns the snapshot less the acts' words, and less all that may have been made of them."""
    people = {act.person for act in acts} - {""}
    ids = {id for act in acts for id in (act.message, act.memory) if id}

    def is_gone(id: str | None, *sources: str) -> bool:
        return id in ids or not people.isdisjoint(sources)

    def lines(shown: Iterable[Line]) -> tuple[Line, ...]:
        return tuple(
            line.model_copy(update={"quoted": None})
            if (quoted := line.quoted) and is_gone(quoted.id, quoted.sender, *quoted.sources)
            else line
            for line in shown
            # A snapshot does not say whose words a line of the twin's repeats.
            if not is_gone(line.id, line.sender) and line.origin in (Origin.OTHER, Origin.OWNER)
        )

    def is_kept(item: Recalled) -> bool:
        return not is_gone(item.id, item.sender, *item.sources)

    def examples(shown: Iterable[Example]) -> tuple[Example, ...]:
        return tuple(each for each in shown if all(map(is_kept, each.lines)))

    found = snapshot.recalled
    recalled = {
        "items": tuple(filter(is_kept, found.items)),
        "examples": examples(found.examples),
        "usual_examples": examples(found.usual_examples),
        "relationships": (),
    }
    context, window = lines(snapshot.context), lines(snapshot.window)
    shown = {line.id for line in (*context, *window)}
    return snapshot.model_copy(
        update={
            "context": context,
            "window": window,
            "answering": snapshot.answering if snapshot.answering in shown else None,
            "stickers": tuple(each for each in snapshot.stickers if each.line in shown),
            "recalled": found.model_copy(update=recalled),
            "summary": "",
            "omitted_summary": "",
            "lessons": (),
            "style_notes": (),
        }
    )


def _reaches(act: WordsWithdrawn, turn: TurnGranted) -> bool:
    """Whether the turn's snapshot may hold the act's words."""
    if act.account != turn.account:
        return False
    if act.person:
        return act.person in turn.people and act.chat in ("", turn.chat)
    recalled = {item.id for item in turn.snapshot.recalled.items}
    return act.chat == turn.chat or (act.message or act.memory) in recalled
