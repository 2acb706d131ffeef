"""The owner's lines as turns, and which of them serve a reply. No clock or database inside."""

import random
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from yanshi_contracts.ingest.messages import Origin
from yanshi_contracts.judge.likeness.habits import MAX_BUBBLES, TurnForm
from yanshi_memory.recall.example_store import SHARED_THING, StoredLine
from yanshi_memory.style.store import OwnPlace
from yanshi_runtime.text.turn_forms import LAUGHTER, asks_something, catchphrases_in, form_of

ENOUGH_TURNS = 20
"""Fewer say more about chance than about habit."""
MAX_EXCHANGES = 40
_MAX_EXCHANGE_CHARS = 200
_MAX_TURN_CHARS = 1000
_SAME_TURN_MS = 10 * 60_000
_HALF_LIFE_TURNS = 40
_LONG_BYTES = 60


class Moment(NamedTuple):
    """The form of the line that a turn answers."""

    asks: bool
    laughs: bool
    is_long: bool


class OwnTurn(NamedTuple):
    """What the owner sent in one go, in answer to someone. It holds no words."""

    heard: int
    lines: tuple[int, ...]
    moment: Moment
    form: TurnForm


def moment_of(heard: str) -> Moment:
    laughs = LAUGHTER.search(heard) is not None
    return Moment(asks_something(heard), laughs, len(heard.encode()) > _LONG_BYTES)


def turns_in(places: Sequence[OwnPlace], lines: Mapping[int, StoredLine]) -> tuple[OwnTurn, ...]:
    """Returns the typed turns that answer someone, oldest first."""
    own = (lines[place.id].text for place in places if place.id in lines)
    catchphrases = catchphrases_in(text for text in own if len(text) <= _MAX_EXCHANGE_CHARS)
    turns = []
    for heard, *answer in _exchanges(places, lines):
        typed = [line for line in answer if not SHARED_THING.match(line.text)][:MAX_BUBBLES]
        if typed and sum(len(line.text) for line in typed) <= _MAX_TURN_CHARS:
            form = form_of([line.text for line in typed], catchphrases)
            ids = tuple(line.id for line in typed)
            turns.append(OwnTurn(heard.id, ids, moment_of(heard.text[-_MAX_TURN_CHARS:]), form))
    return tuple(turns)


def drawn_form(turns: Sequence[OwnTurn], moment: Moment, chance: random.Random) -> TurnForm:
    """Returns the form of one whole turn, most likely a recent one from a like moment."""
    weights = [
        _likeness(turn.moment, moment) * 0.5 ** (age / _HALF_LIFE_TURNS)
        for age, turn in enumerate(reversed(turns))
    ]
    return chance.choices(turns[::-1], weights)[0].form


def worth_showing(turns: Sequence[OwnTurn]) -> list[OwnTurn]:
    """Returns the latest short turns, newest first. A long one mostly tells old news."""
    short = [turn for turn in turns[::-1] if sum(turn.form.lengths) <= _MAX_EXCHANGE_CHARS]
    return short[:MAX_EXCHANGES]


def _likeness(one: Moment, other: Moment) -> int:
    return (
        (3 if one.asks == other.asks else 1)
        * (2 if one.laughs == other.laughs else 1)
        * (2 if one.is_long == other.is_long else 1)
    )


def _exchanges(
    places: Sequence[OwnPlace], lines: Mapping[int, StoredLine]
) -> Iterator[list[StoredLine]]:
    """Yields someone's line, followed by the lines that the owner sent straight after it."""
    exchange: list[StoredLine] = []
    for place in places:
        line, previous = lines.get(place.id), lines.get(place.previous or 0)
        if line is None or previous is None:
            continue
        if previous.origin == Origin.OTHER:
            if exchange:
                yield exchange
            exchange = [previous, line]
        elif exchange and previous is exchange[-1] and line.at_ms - previous.at_ms <= _SAME_TURN_MS:
            exchange.append(line)
    if exchange:
        yield exchange
