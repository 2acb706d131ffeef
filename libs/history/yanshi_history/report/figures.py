"""From a tally to what the page shows."""

from collections import Counter
from collections.abc import Container, Mapping
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from yanshi_contracts.common.words import Language, say
from yanshi_history import phrases
from yanshi_history.phrases import Counted
from yanshi_history.report.tally import ME, Tally, longest_run

_CLOSEST = 6
_STRETCHES = 12


class Friend(NamedTuple):
    name: str
    turns: int
    shares: list[float]
    """Their part of the owner's exchanges, in each stretch of the period."""
    trend: int
    """1 if that part grew by a quarter from the first half to the second; -1 if it shrank so."""


class Streak(NamedTuple):
    name: str
    days: int
    until: date


@dataclass(frozen=True, kw_only=True)
class Figures:
    chat: str | None
    """Its name, where the report is about just one."""
    in_group: bool
    first_day: date
    last_day: date
    messages: int
    own: int
    by_twin: int
    characters: int
    people: int
    active_days: int
    busiest_day: tuple[date, int]
    months: list[tuple[date, int, int]]
    """All messages, and the owner's."""
    week: list[list[int]]
    """The owner's messages by weekday and hour, or everyone's if the owner said nothing."""
    words: Counted
    catchphrases: Counted
    faces: Counted
    stickers: Counted
    """The owner's most used, each by a line that it answered."""
    is_estimate: bool
    kinds: Counted
    closest: list[Friend]
    talkers: Counted
    own_starts: int
    starters: Counted
    own_wait_s: int | None
    their_wait_s: int | None
    own_streak: Streak | None
    streaks: list[Streak]


class Names:
    """What to call people and groups. `mask` is the language to number them in instead."""

    def __init__(
        self, known: Mapping[str, str], groups: Container[str], mask: Language | None
    ) -> None:
        self.known = known
        self._groups = groups
        self.mask = mask
        self._numbers: dict[bool, dict[str, int]] = {False: {}, True: {}}

    def of(self, id: str) -> str:
        if self.mask is None:
            return self.known.get(id) or id
        numbers = self._numbers[id in self._groups]
        code = (
            "history.report.masked_group" if id in self._groups else "history.report.masked_friend"
        )
        return say(self.mask, code, number=numbers.setdefault(id, len(numbers) + 1))


def figures(tally: Tally, names: Names) -> Figures:
    days, own_days = _by_day(tally, tally.slots), _by_day(tally, tally.own_slots)
    texts, months = tally.own_texts, _months(days, own_days)

    def shown(counted: Counted, count: int) -> Counted:
        kept = phrases.without_names(counted, names.known.values()) if names.mask else counted
        return [(text, texts.scaled(times)) for text, times in kept[:count]]

    def top(counts: Mapping[str, int], count: int) -> Counted:
        others = Counter({id: times for id, times in counts.items() if id != ME})
        return [(names.of(id), times) for id, times in others.most_common(count)]

    closest = _closest(tally, [month for month, _, _ in months], names)
    only_chat = next(iter(tally.streaks)) if len(tally.streaks) == 1 else None
    streaks = sorted(tally.streaks.items(), key=lambda each: each[1], reverse=True)
    return Figures(
        chat=only_chat and names.of(only_chat),
        in_group=only_chat in tally.groups,
        first_day=min(days),
        last_day=max(days),
        messages=days.total(),
        own=own_days.total(),
        by_twin=tally.by_twin,
        characters=tally.characters,
        people=len(tally.spoken.keys() - {ME}),
        active_days=len(days),
        busiest_day=days.most_common(1)[0],
        months=months,
        week=_week(tally),
        words=shown(phrases.words(texts.items, 40), 24),
        catchphrases=shown(phrases.catchphrases(texts.items, 20), 6),
        faces=shown(phrases.faces(texts.items, 8), 8),
        stickers=[
            ("" if names.mask else tally.sticker_cues.get(id, ""), times)
            for id, times in tally.stickers.most_common(3)
        ],
        is_estimate=texts.seen > len(texts.items),
        kinds=Counter(tally.own_kinds).most_common(6),
        closest=closest,
        talkers=top(tally.spoken, _CLOSEST),
        own_starts=tally.starts[ME],
        starters=top(tally.starts, len(tally.starts)),
        own_wait_s=_median(tally.own_waits),
        their_wait_s=_median(tally.their_waits),
        own_streak=Streak("", *longest_run(sorted(own_days))) if own_days else None,
        streaks=[Streak(names.of(chat), *run) for chat, run in streaks[:3]],
    )


def _by_day(tally: Tally, slots: Mapping[int, int]) -> Counter[date]:
    days = Counter[date]()
    for slot, count in slots.items():
        days[tally.local(slot).date()] += count
    return days


def _week(tally: Tally) -> list[list[int]]:
    week = [[0] * 24 for _ in range(7)]
    for slot, count in (tally.own_slots or tally.slots).items():
        at = tally.local(slot)
        week[at.weekday()][at.hour] += count
    return week


def _months(days: Counter[date], own_days: Counter[date]) -> list[tuple[date, int, int]]:
    everyone, own = Counter[int](), Counter[int]()
    for day, count in days.items():
        everyone[day.year * 12 + day.month - 1] += count
        own[day.year * 12 + day.month - 1] += own_days[day]
    span = range(min(everyone), max(everyone) + 1)
    return [(date(n // 12, n % 12 + 1, 1), everyone[n], own[n]) for n in span]


def _closest(tally: Tally, months: list[date], names: Names) -> list[Friend]:
    count = min(_STRETCHES, len(months))
    stretch_of = {month: n * count // len(months) for n, month in enumerate(months)}
    totals, by_person = [0] * count, dict[str, list[int]]()
    for (person, month), turns in tally.turns.items():
        by_person.setdefault(person, [0] * count)[stretch_of[month]] += turns
        totals[stretch_of[month]] += turns
    friends = []
    for person in sorted(by_person, key=lambda id: -sum(by_person[id]))[:_CLOSEST]:
        theirs, half = by_person[person], count // 2
        early = sum(theirs[:half]) / max(1, sum(totals[:half]))
        late = sum(theirs[half:]) / max(1, sum(totals[half:]))
        trend = (late > 1.25 * early) - (late < 0.75 * early) if half else 0
        shares = [turns / max(1, total) for turns, total in zip(theirs, totals, strict=True)]
        friends.append(Friend(names.of(person), sum(theirs), shares, trend))
    return friends


def _median(counts: Mapping[int, int]) -> int | None:
    left = sum(counts.values()) / 2
    for value in sorted(counts):
        if (left := left - counts[value]) <= 0:
            return value
    return None
