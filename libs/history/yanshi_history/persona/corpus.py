"""The owner's own turns, gathered in one pass. What the twin said is never among them."""

import heapq
from collections import Counter, deque
from collections.abc import Container, Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from yanshi_contracts.ingest.history import LATEST_SECOND, NOTICES, StoredLine
from yanshi_history.sampling import Sample

HELD_BACK = 20
SAME_TURN_S = 120
ANSWERS_WITHIN_S = 1800
GROUP_ANSWERS_WITHIN_S = 300
_SAMPLE_TURNS = 15_000
_CONTEXT_LINES = 20
_MAX_BUBBLES = 20


class Turn(NamedTuple):
    """What the owner sent in one go."""

    chat: str
    at: int
    cue: tuple[str, str] | None
    """The kind and text of the line that it answers."""
    bubbles: list[tuple[str, str]]
    in_group: bool = False

    @property
    def texts(self) -> list[str]:
        return [text for kind, text in self.bubbles if kind == "text" and text.strip()]


class Exchange(NamedTuple):
    turn: Turn
    before: tuple[StoredLine, ...]


class Corpus:
    def __init__(
        self, lines: Iterable[StoredLine], groups: Container[str], latest: int = HELD_BACK
    ) -> None:
        """`lines` come by chat, then time."""
        self.groups = groups
        self.names: dict[str, str] = {}
        self.own_names = Counter[str]()
        self.heard = Counter[str]()
        self.said = Counter[str]()
        self._sample = Sample[Turn](_SAMPLE_TURNS)
        self._exchanges = 0
        newest: list[tuple[int, int, Exchange]] = []
        for chat, its_lines in groupby(lines, itemgetter(0)):
            for exchange in self._turns(chat, its_lines):
                self._sample.add(turn := exchange.turn)
                if turn.cue and turn.cue[0] == "text" and turn.texts:
                    self._exchanges += 1
                    push = heapq.heappush if len(newest) < latest else heapq.heappushpop
                    push(newest, (turn.at, self._exchanges, exchange))
        self.latest = [exchange for _, _, exchange in sorted(newest)]
        """The latest turns that answer someone's words, oldest first."""

    def turns(self, before: int) -> list[Turn]:
        return [turn for turn in self._sample.items if turn.at < before]

    def held_back_from(self) -> int:
        """A persona learns nothing from this second on, so that it can be tested fairly."""
        count = min(len(self.latest), self._exchanges // 10)
        start = self.latest[-count].turn.at if count else LATEST_SECOND
        return start if 2 * len(self.turns(start)) > len(self._sample.items) else LATEST_SECOND

    def _turns(self, chat: str, lines: Iterable[StoredLine]) -> Iterator[Exchange]:
        in_group = chat in self.groups
        within_s = GROUP_ANSWERS_WITHIN_S if in_group else ANSWERS_WITHIN_S
        recent = deque[StoredLine](maxlen=_CONTEXT_LINES)
        current: Exchange | None = None
        for line in lines:
            _, at, sender, name, origin, kind, text, _, _ = line
            if kind in NOTICES:
                continue
            if current and (origin != "owner" or at - recent[-1][1] > SAME_TURN_S):
                yield current
                current = None
            if origin == "owner":
                if current is None:
                    last = recent[-1] if recent else None
                    answers = last and last[4] == "other" and at - last[1] <= within_s
                    cue = (last[5], last[6]) if last and answers else None
                    current = Exchange(Turn(chat, at, cue, [], in_group), tuple(recent))
                if len(current.turn.bubbles) < _MAX_BUBBLES:
                    current.turn.bubbles.append((kind, text))
                self.said[chat] += 1
                self.own_names[name] += 1
            elif origin == "other":
                self.heard[chat] += 1
                self.names[sender] = name or self.names.get(sender, "")
            recent.append(line)
        if current:
            yield current
