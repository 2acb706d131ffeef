"""Counts a history in one pass. Its memory grows with people and days, not with messages."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable
from datetime import date, datetime, time, timedelta, tzinfo
from functools import cache
from itertools import groupby
from operator import itemgetter

from yanshi_contracts.ingest.history import NOTICES, StoredLine
from yanshi_history.sampling import Sample

NEW_TALK_AFTER_S = 4 * 3600
GROUP_ANSWER_WITHIN_S = 300
SLOT_S = 900
"""Every zone's offset is a multiple of this, so a slot lies within one local hour."""
ME = ""
_SAMPLE_LINES = 20_000
_MAX_STICKERS = 5000


class Tally:
    def __init__(self, zone: tzinfo, lines: Iterable[StoredLine], groups: Container[str]) -> None:
        """`lines` come by chat, then time."""
        self.zone = zone
        self.groups = groups
        self.by_twin = self.characters = 0
        self.slots: defaultdict[int, int] = defaultdict(int)
        self.own_slots: defaultdict[int, int] = defaultdict(int)
        self.own_kinds: defaultdict[str, int] = defaultdict(int)
        self.own_texts = Sample[str](_SAMPLE_LINES)
        self.stickers = Counter[str]()
        self.sticker_cues: dict[str, str] = {}
        self.names: dict[str, str] = {}
        self.spoken: defaultdict[str, int] = defaultdict(int)
        self.turns: defaultdict[tuple[str, date], int] = defaultdict(int)
        """Changes of speaker between the owner and each person, by month."""
        self.starts = Counter[str]()
        self.own_waits: defaultdict[int, int] = defaultdict(int)
        self.their_waits: defaultdict[int, int] = defaultdict(int)
        self.streaks: dict[str, tuple[int, date]] = {}
        """Each chat's longest run of days, and the last of them."""
        self._day_of = cache(self._local_day)
        for chat, its_lines in groupby(lines, itemgetter(0)):
            self._count(chat, its_lines)

    def local(self, slot: int) -> datetime:
        return datetime.fromtimestamp(slot * SLOT_S, self.zone)

    def _count(self, chat: str, lines: Iterable[StoredLine]) -> None:
        within_s = GROUP_ANSWER_WITHIN_S if chat in self.groups else NEW_TALK_AFTER_S
        slots, spoken, names, turns = self.slots, self.spoken, self.names, self.turns
        last_at, last_text, day_ends, month = -NEW_TALK_AFTER_S, "", 0.0, date.min
        last: str | None = None
        days: list[date] = []
        for _, at, sender, name, origin, kind, text, sticker, _ in lines:
            if kind in NOTICES:
                continue
            if origin == "owner":
                who = ME
                names[ME] = name or names.get(ME, "")
                self._count_own(at, kind, text, sticker, last_text if last else "")
            elif origin == "other":
                who = sender or name
                if name:
                    names[who] = name
            else:
                self.by_twin += 1
                last, last_at = None, at
                continue
            if at >= day_ends:
                day, month, day_ends = self._day_of(at // SLOT_S)
                days.append(day)
            slots[at // SLOT_S] += 1
            spoken[who] += 1
            wait = at - last_at
            if wait >= NEW_TALK_AFTER_S:
                self.starts[who] += 1
            elif who != last and last is not None and wait <= within_s and not (who and last):
                (self.their_waits if who else self.own_waits)[wait] += 1
                turns[who or last, month] += 1
            last, last_at, last_text = who, at, text if kind == "text" else ""
        if days:
            self.streaks[chat] = longest_run(days)

    def _count_own(self, at: int, kind: str, text: str, sticker: str | None, cue: str) -> None:
        self.own_slots[at // SLOT_S] += 1
        self.own_kinds[kind] += 1
        if kind == "text":
            self.characters += len(text)
            self.own_texts.add(text)
        elif sticker and (sticker in self.stickers or len(self.stickers) < _MAX_STICKERS):
            self.stickers[sticker] += 1
            if 0 < len(cue) <= 12:
                self.sticker_cues[sticker] = cue

    def _local_day(self, slot: int) -> tuple[date, date, float]:
        day = self.local(slot).date()
        ends = datetime.combine(day + timedelta(days=1), time(), self.zone)
        return day, day.replace(day=1), ends.timestamp()


def longest_run(days: Iterable[date]) -> tuple[int, date]:
    """Its length and its last day. `days` are distinct and in order."""
    best, run, previous = (0, date.min), 0, date.min
    for day in days:
        run, previous = run + 1 if (day - previous).days == 1 else 1, day
        best = max(best, (run, day))
    return best
