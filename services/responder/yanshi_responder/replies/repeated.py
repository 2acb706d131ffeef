"""Whose words a reply repeats, so that it goes when their words do."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from yanshi_contracts.common.erasure import named_in
from yanshi_contracts.judge.turns import Snapshot, TurnGranted
from yanshi_runtime.erasure.repeats import folded, holds_whole, phrases_of


class Repeats(NamedTuple):
    phrases: set[str]
    """All of the reply's."""
    borrowed: set[tuple[str, str]]
    """Each phrase or name that came from someone, and that person."""


class _Source(NamedTuple):
    text: str
    people: Sequence[str]
    name: str = ""


def find(turn: TurnGranted, reply: str, looked_up: Sequence[str]) -> Repeats:
    """Compares a reply with what its model was shown. `looked_up` are those whom tools read."""
    phrases, reply, snapshot = phrases_of(reply), folded(reply), turn.snapshot
    if snapshot.script is not None:
        return Repeats(phrases, {(each, person) for each in phrases for person in turn.answers})
    borrowed = {(each, person) for each in phrases for person in looked_up}
    # Looking for a few phrases costs far less than taking every line apart.
    starts = {each.partition(" ")[0] for each in phrases}
    sources = list(_sources(snapshot, turn.people))
    everything = folded("\n".join(source.text for source in sources))
    starts = {each for each in starts if each in everything}
    for source in sources:
        text = folded(source.text) if starts else ""
        shared = phrases & phrases_of(text) if any(each in text for each in starts) else set()
        shared |= {each for each in (source.name, source.text) if holds_whole(reply, each)}
        borrowed |= {(each, person) for each in shared for person in source.people if person}
    # A summary does not say who said what, so what is found there alone may be anyone's.
    summarised = phrases & phrases_of(f"{snapshot.summary}\n{snapshot.omitted_summary}")
    summarised -= {each for each, _ in borrowed}
    return Repeats(phrases, borrowed | {(each, who) for each in summarised for who in turn.people})


def _sources(snapshot: Snapshot, people: Collection[str]) -> Iterator[_Source]:
    """Yields what people said. The twin's own lines would tie each line to everyone."""
    for line in (*snapshot.context, *snapshot.window):
        if line.sender:
            yield _Source(line.text, [line.sender], line.sender_name)
        if named_in(line.id) in people:
            yield _Source(line.text, [named_in(line.id)])
        if line.quoted and not line.quoted.sources:
            yield _Source(line.quoted.text, [line.quoted.sender], line.quoted.sender_name)
    for lesson in snapshot.lessons:
        yield _Source(f"{lesson.heard}\n{lesson.draft or ''}\n{lesson.answer or ''}", lesson.people)
    found = snapshot.recalled
    examples = (line for each in (*found.examples, *found.usual_examples) for line in each.lines)
    for item in (*found.items, *examples):
        if item.type == "memory":
            yield _Source(item.text, [item.sender, *item.sources])
        elif not item.sources:
            yield _Source(item.text, [item.sender], item.sender_name)
