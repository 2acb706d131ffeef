"""What a query asks for: its words, the people it names and the days it speaks of."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from yanshi_memory.index.base import Span
from yanshi_memory.search.dates import spans
from yanshi_memory.search.terms import HAN, fold, terms

MAX_QUERY_CHARS = 2000
MAX_TERMS = 192
EARLIER_LINE = 0.85
"""A query is often the last lines of a chat. Each counts this much of the one after it."""

_SAID = r"(?:(?![我你他她])\w){0,6}?(?:[跟和给对][我你])?(?:说|提|讲|告诉|答应|推荐|发)"
_SAID_IN_ENGLISH = r" (?:\w+ )?(?:say|said|tell|told|mention|promise|recommend)"
_I_SAID = re.compile(rf"(?<![跟和给对])我{_SAID}|\bi{_SAID_IN_ENGLISH}")
_YOU_SAID = re.compile(rf"(?<![跟和给对])你{_SAID}|\byou{_SAID_IN_ENGLISH}")
_NAME_PARTS = re.compile(rf"[{HAN}]{{2,}}|[^\W\d_{HAN}]{{3,}}")
_FULL_CHINESE_NAME = re.compile(f"[{HAN}]{{2,3}}")


@dataclass(frozen=True)
class Query:
    topic: str
    """The text without its names and dates, which have signals of their own."""
    weights: dict[str, float]
    speakers: frozenset[str]
    about_own_words: bool
    """It asks what "you" said: the twin, or its owner."""
    spans: list[Span]
    now_ms: int

    def names(self, sender: str, *, from_me: bool) -> bool:
        return sender in self.speakers or (self.about_own_words and from_me)


@lru_cache(maxsize=4096)
def aliases(name: str) -> tuple[str, ...]:
    """What others may call someone: 王建国 is also 建国, 老王 and 小王."""
    name = fold(name).strip()
    found = {name, *_NAME_PARTS.findall(name)}
    if _FULL_CHINESE_NAME.fullmatch(name) and name[0] not in "老小阿大":
        found |= {name[1:], f"老{name[0]}", f"小{name[0]}"}
    return tuple(alias for alias in found if len(alias) > 1 and terms(alias))


def names_in(folded: str, names: Iterable[Sequence[str]]) -> list[tuple[str, str]]:
    """Of these names and their people, each alias that the text holds, with its person."""
    return [(alias, person) for name, person in names for alias in aliases(name) if alias in folded]


def clipped(text: str) -> str:
    return fold(text[-MAX_QUERY_CHARS:])


def read_query(
    folded: str,
    names: Iterable[tuple[str, str]],
    asker: str,
    now: datetime,
    search: Sequence[str] = (),
) -> Query:
    days, text = spans(folded, now)
    speakers = {asker} if _I_SAID.search(text) else set()
    rest = text
    for alias, person in sorted(names, key=lambda name: -len(name[0])):
        # Chinese has no spaces, so only a name in letters needs its edges checked.
        edge = "[a-z]" if alias.isascii() else "(?!)"
        pattern = re.compile(f"(?<!{edge}){re.escape(alias)}(?!{edge})")
        if pattern.search(text):
            speakers.add(person)
            rest = pattern.sub(" ", rest)
    rest = f"{rest} {fold(' '.join(search))}"
    weights = _weights(rest)
    return Query(
        topic=(rest if weights else folded).strip(),
        weights=weights or _weights(folded),
        speakers=frozenset(speakers),
        about_own_words=bool(_YOU_SAID.search(text)),
        spans=days,
        now_ms=int(now.timestamp() * 1000),
    )


def _weights(text: str) -> dict[str, float]:
    weights: dict[str, float] = defaultdict(float)
    for back, line in enumerate(reversed(text.splitlines())):
        for term in terms(line):
            if term in weights or len(weights) < MAX_TERMS:
                weights[term] += EARLIER_LINE**back
    return dict(weights)
