"""What a query asks for: its words, the people it names and the days it speaks of."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from yanshi_memory.index.base import Span
from yanshi_memory.recall.dates import spans
from yanshi_memory.recall.terms import COMMON_WORDS, HAN, fold, terms

MAX_QUERY_CHARS = 2000
MAX_TERMS = 256
EARLIER_LINE = 0.7
"""A query is often the last lines of a chat. Each counts this much of the one after it."""
PARTICLE_PAIR = 0.3
"""A pair with a particle or a pronoun is seldom a word: 猫的 is none, though 酒吧 is."""

_SAID = r"(?:(?![我你他她])\w){0,6}?(?:[跟和给对][我你])?(?:说|提|讲|告诉|答应|推荐|发)"
_SAID_IN_ENGLISH = r" (?:\w+ )?(?:say|said|tell|told|mention|promise|recommend)"
_I_SAID = re.compile(rf"(?<![跟和给对])我{_SAID}|\bi{_SAID_IN_ENGLISH}")
_YOU_SAID = re.compile(rf"(?<![跟和给对])你{_SAID}|\byou{_SAID_IN_ENGLISH}")
_PARTICLES = frozenset("的了吗呢吧啊呀哦嗯嘛么我你他她它们这那是很也就个在有不一")
_NAME_PARTS = re.compile(rf"[{HAN}]{{2,}}|[^\W\d_{HAN}]{{3,}}")
_FULL_CHINESE_NAME = re.compile(f"[{HAN}]{{2,3}}")
_BY_SURNAME = ("老{}", "小{}", "{}哥", "{}姐", "{}总", "{}叔", "{}姨", "{}老师", "{}师傅")
_BY_GIVEN_NAME = ("阿{}", "小{}", "{}哥", "{}姐", "{0}{0}")
_ORDINARY_WORDS = """
    小心 小时 小说 小区 小学 小孩 小姐 小哥 小米 小雨 小雪 小麦 小康 小品 小号 小组 小车 小猫 小狗
    老师 老板 老家 老公 老婆 老是 老人 老年 老乡 阿姨 大哥 大姐 帅哥 天天 年年 常常 刚刚 好好 多多
    明明 星星 宝宝 谢谢 哈哈
"""
_NO_NICKNAMES = frozenset(_ORDINARY_WORDS.split())


@dataclass(frozen=True)
class Query:
    topic: str
    """The text and the search words, without the names, which have a signal of their own."""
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
    """What others may call someone: 王建国 is also 建国, 老王, 王哥 and 阿国."""
    name = fold(name).strip()
    found = {name, *_NAME_PARTS.findall(name)}
    for part in list(filter(_FULL_CHINESE_NAME.fullmatch, found)):
        found |= _nicknames(part) - _NO_NICKNAMES
    return tuple(alias for alias in found if len(alias) > 1 and alias not in COMMON_WORDS)


def _nicknames(name: str) -> set[str]:
    by_given_name = {form.format(name[-1]) for form in _BY_GIVEN_NAME}
    if name[0] in "老小阿大":
        return by_given_name | {form.format(name[1]) for form in _BY_SURNAME}
    return by_given_name | {name[1:]} | {form.format(name[0]) for form in _BY_SURNAME}


def names_in(folded: str, names: Iterable[Sequence[str]]) -> list[tuple[str, str]]:
    """Of these names and their people, each alias that the text holds, with its person."""
    holds = folded.__contains__
    return [(alias, person) for name, person in names for alias in filter(holds, aliases(name))]


def clipped(text: str) -> str:
    return fold(text[-MAX_QUERY_CHARS:])


def read_query(
    folded: str,
    names: Iterable[tuple[str, str]],
    asker: str,
    now: datetime,
    search: Sequence[str] = (),
) -> Query:
    speakers = {asker} if _I_SAID.search(folded) else set()
    rest = folded
    for alias, person in sorted(names, key=lambda name: -len(name[0])):
        # Chinese has no spaces, so only a name in letters needs its edges checked.
        edge = "[a-z]" if alias.isascii() else "(?!)"
        pattern = re.compile(f"(?<!{edge}){re.escape(alias)}(?!{edge})")
        if pattern.search(folded):
            speakers.add(person)
            rest = pattern.sub(" ", rest)
    words = fold(" ".join(search))
    weights = _weights(rest, words)
    return Query(
        topic=f"{rest if weights else folded} {words}".strip(),
        weights=weights or _weights(folded, ""),
        speakers=frozenset(speakers),
        about_own_words=bool(_YOU_SAID.search(folded)),
        spans=spans(folded, now),
        now_ms=int(now.timestamp() * 1000),
    )


def _weights(text: str, search: str) -> dict[str, float]:
    weights: dict[str, float] = defaultdict(float)
    # Search words were chosen as words, so none of their pairs is an accident.
    for term in terms(search)[:MAX_TERMS]:
        weights[term] += 1
    for back, line in enumerate(reversed(text.splitlines())):
        for term in terms(line):
            if term in weights or len(weights) < MAX_TERMS:
                is_accidental = not _PARTICLES.isdisjoint(term) and term != line.strip()
                weights[term] += EARLIER_LINE**back * (PARTICLE_PAIR if is_accidental else 1)
    return dict(weights)
