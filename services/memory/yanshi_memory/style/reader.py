"""What a reply takes from the owner's own turns: their usual exchanges, and one turn's form."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TypeVar

from yanshi_contracts.judge.likeness.habits import TurnForm
from yanshi_contracts.memory.recall import Example, Recall, StyleWanted
from yanshi_memory.items.times import to_ms
from yanshi_memory.recall.audience import chat_key_of
from yanshi_memory.recall.example_store import NEVER_MS, example_of
from yanshi_memory.recall.repeats import distinct_examples
from yanshi_memory.style import store, turns
from yanshi_memory.style.store import Stretch
from yanshi_memory.style.turns import ENOUGH_TURNS, OwnTurn
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.settings.root import Settings

K = TypeVar("K")
V = TypeVar("V")

_KEPT = 32
_LIKE_CHATS_TRIED = 6
_BORROWED_FOR = timedelta(minutes=1)


@dataclass(frozen=True)
class Style:
    exchanges: tuple[Example, ...] = ()
    form: TurnForm | None = None


@dataclass(frozen=True)
class _Audience:
    account: str
    circle: str | None
    in_group: bool
    before_ms: int


class StyleReader:
    """Keeps ids and numbers only. Words are read anew each time, so an erasure holds at once."""

    def __init__(self, settings: Settings, clock: Clock) -> None:
        self._owner_chats = settings.owner_chats()
        self._clock = clock
        self._turns: dict[tuple[int, int], tuple[OwnTurn, ...]] = {}
        self._borrowed: dict[_Audience, tuple[datetime, Sequence[OwnTurn]]] = {}

    def read(self, tx: Tx, ask: Recall, wanted: StyleWanted, *, has_own_lines: bool) -> Style:
        chat_key = chat_key_of(ask.account, ask.chat)
        before_ms = to_ms(ask.before) if ask.before else NEVER_MS
        latest: Sequence[OwnTurn] = ()
        exchanges: tuple[Example, ...] = ()
        if has_own_lines:
            latest = self._turns_of(tx, Stretch(chat_key, before_ms))
            earlier = Stretch(chat_key, min(before_ms, to_ms(wanted.exchanges_before)))
            exchanges = _exchanges(tx, self._turns_of(tx, earlier))
        if len(latest) < ENOUGH_TURNS:
            audience = _Audience(ask.account, wanted.circle, wanted.in_group, before_ms)
            borrowed = self._turns_with_like_people(tx, audience)
            latest = [*(turn for turn in borrowed if turn not in latest), *latest]
        if len(latest) < ENOUGH_TURNS:
            return Style(exchanges)
        chance = random.Random(f"{ask.chat} {ask.exclude[-1:]} {ask.query}")
        moment = turns.moment_of(ask.query.rpartition("\n")[2])
        return Style(exchanges, turns.drawn_form(latest, moment, chance))

    def _turns_of(self, tx: Tx, stretch: Stretch) -> tuple[OwnTurn, ...]:
        key = (stretch.chat_key, store.checksum_of_own_lines(tx, stretch))
        if (found := self._turns.get(key)) is None:
            places = store.own_places(tx, stretch)
            ids = {id for place in places for id in (place.id, place.previous) if id}
            found = turns.turns_in(places, store.lines_by_id(tx, ids))
            self._turns = _with_newest(self._turns, key, found)
        return found

    def _turns_with_like_people(self, tx: Tx, audience: _Audience) -> Sequence[OwnTurn]:
        """Returns turns from the circle, then from chats of the same kind, then from any."""
        now, kept = self._clock.now(), self._borrowed.get(audience)
        if kept is not None and now < kept[0]:
            return kept[1]
        chats = [
            chat
            for chat in store.chats_typed_in(tx, audience.account, audience.before_ms)
            if (audience.account, chat.chat) not in self._owner_chats
        ]
        chats.sort(
            key=lambda chat: (
                bool(audience.circle) and chat.circle != audience.circle,
                chat.in_group != audience.in_group,
            )
        )
        found: list[OwnTurn] = []
        for chat in chats[:_LIKE_CHATS_TRIED]:
            if len(found) < ENOUGH_TURNS:
                found[:0] = self._turns_of(tx, Stretch(chat.id, audience.before_ms))
        self._borrowed = _with_newest(self._borrowed, audience, (now + _BORROWED_FOR, found))
        return found


def _exchanges(tx: Tx, earlier: Sequence[OwnTurn]) -> tuple[Example, ...]:
    shown = turns.worth_showing(earlier)
    lines = store.lines_by_id(tx, [id for turn in shown for id in (turn.heard, *turn.lines)])
    whole = (
        example_of(lines[turn.heard], [lines[id] for id in turn.lines])
        for turn in shown
        if lines.keys() >= {turn.heard, *turn.lines}
    )
    return tuple(distinct_examples(whole))


def _with_newest(kept: dict[K, V], key: K, value: V) -> dict[K, V]:
    """Returns a new cache, since reads in other threads may be using the old one."""
    return dict([*kept.items(), (key, value)][-_KEPT:])
