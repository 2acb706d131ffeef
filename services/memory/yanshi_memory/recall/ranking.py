"""Orders the candidates of a search by their text, their neighbours, speaker and date.

Everything is computed from the candidates alone, so a point never depends on another message.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from operator import attrgetter, mul
from typing import NamedTuple

from yanshi_memory.index.base import Span
from yanshi_memory.recall.audience import MESSAGE
from yanshi_memory.recall.query import Query
from yanshi_memory.recall.terms import fold, half_count, terms

DAY_MS = 86_400_000
EPISODE_GAP_MS = 30 * 60_000
RECENCY_HALF_LIFE_MS = 30 * DAY_MS
MOST_TELLING = 2.5
CROWDING = 0.01
"""A line loses this much, times the square of how many better ones its episode has."""
MOST_CROWDING = 1.0


class Signals(NamedTuple):
    """Each is about 1 at its strongest."""

    own: float
    first_person: float
    """The match of its sentences in which the speaker speaks of themselves."""
    window: float
    episode: float
    answer: float
    """The match of the question just before it."""
    burst_answer: float
    """The match of the burst before its own, where that burst asks something."""
    speaker: float
    date: float
    near_date: float
    time_word: float
    asks: float
    substance: float
    recency: float
    reviewed: float
    """The match of a memory or a note."""
    meaning: float = 0
    meaning_before: float = 0
    meaning_after: float = 0
    episode_meaning: float = 0


BY_WORDS = Signals(
    own=0.8,
    first_person=0.5,
    window=0.9,
    episode=0.7,
    answer=0.4,
    burst_answer=0.25,
    speaker=1.0,
    date=0.6,
    near_date=0.8,
    time_word=0.25,
    asks=-0.1,
    substance=0.4,
    recency=0.1,
    reviewed=0.5,
)
HYBRID = BY_WORDS._replace(
    own=0.4,
    window=0.7,
    episode=0.3,
    answer=0.25,
    asks=-0.3,
    meaning=0.8,
    meaning_before=0.3,
    meaning_after=0.2,
    episode_meaning=0.7,
)

_FIRST_PERSON = re.compile(r"\b(?:i|my|me|we|our)\b|我")
_SENTENCE = re.compile(r"[^.!?。\n]+")
_TIME_WORD = re.compile(
    r"\b(?:yesterday|today|tonight|tomorrow|ago|recently|(?:last|next|this) "
    r"(?:night|week|weekend|month|year|summer|\w+day))\b"
    r"|[昨前明后今][天晚]|[上下]个?(?:周|星期|礼拜|月)|[去明]年"
)
_QUESTION = re.compile("[?吗呢]")
_SPACING = re.compile(r"[\s!?~。、…]|[.,](?!\d)")
_PLACE = attrgetter("type", "chat", "at_ms", "id")


class Candidate(NamedTuple):
    id: int
    key: str
    """The id that users know it by."""
    type: str
    account: str
    chat: str
    in_group: bool
    sender: str
    sender_name: str
    from_me: bool
    origin: str
    """Empty for a note, and for a memory that is not the owner's word."""
    at_ms: int
    text: str
    heard_ms: int
    sources: list[str] | None
    before: int | None
    """The message before this one in its episode."""
    after: int | None


class Match(NamedTuple):
    counts: dict[str, int]
    """How often a text holds each of the query's terms."""
    length: int


class Reading(NamedTuple):
    """What a candidate's text shows, for one query."""

    item: Candidate
    match: Match
    first_person: Collection[str]
    """The query's terms in the sentences in which the speaker speaks of themselves."""
    has_question: bool
    ends_as_question: bool
    has_time_word: bool
    line: tuple[bool, str]
    """Equal for two messages, or two memories, that differ only in case, spaces or punctuation."""


def around(spans: Iterable[Span]) -> list[Span]:
    """People speak of a day on its eve, and for some days afterwards."""
    return [(start - DAY_MS, end + 7 * DAY_MS) for start, end in spans]


def read(query: Query, item: Candidate) -> Reading:
    text = fold(item.text)
    found = terms(text)
    counts = {term: found.count(term) for term in query.weights.keys() & found}
    first_person = set[str]()
    if counts and _FIRST_PERSON.search(text):
        sentences = filter(_FIRST_PERSON.search, _SENTENCE.findall(text))
        first_person = counts.keys() & terms(" ".join(sentences))
    return Reading(
        item=item,
        match=Match(counts, len(found)),
        first_person=first_person,
        has_question=bool(_QUESTION.search(text)),
        ends_as_question=bool(_QUESTION.fullmatch(text.rstrip()[-1:])),
        has_time_word=bool(_TIME_WORD.search(text)),
        line=(item.type == MESSAGE, without_spacing(text)),
    )


def without_spacing(folded: str) -> str:
    """Returns a text that is equal for lines which differ only in spaces or punctuation."""
    return _SPACING.sub("", folded) or folded


def scores(
    query: Query, readings: Sequence[Reading], similarity: Mapping[int, float]
) -> Iterator[float]:
    """One for each reading. `similarity` holds the embedder's scores, if there is one."""
    weights = HYBRID if similarity else BY_WORDS
    return (sum(map(mul, each, weights)) for each in signals(query, readings, similarity))


def best(
    readings: Sequence[Reading], scored: Iterable[float], count: int
) -> list[tuple[float, Candidate]]:
    """Best first, with each line once. An episode's later lines make way for other moments."""
    episode_of = _episodes(readings)
    lines, taken, chosen = set[tuple[bool, str]](), Counter[int](), []
    ordered = sorted(
        zip(scored, readings, strict=True), key=lambda each: (each[0], each[1].item.id)
    )
    for score, reading in reversed(ordered):
        if reading.line not in lines:
            lines.add(reading.line)
            episode = episode_of[reading.item.id]
            crowding = min(MOST_CROWDING, CROWDING * taken[episode] ** 2)
            chosen.append((score - crowding, reading.item))
            taken[episode] += 1
    return sorted(chosen, reverse=True)[:count]


def signals(
    query: Query, readings: Sequence[Reading], similarity: Mapping[int, float]
) -> Iterator[Signals]:
    by_id = {each.item.id: each for each in readings}
    matches = {id: each.match for id, each in by_id.items()}
    rarity = _rarity(query, matches)
    own = _scores(matches, rarity)
    most_matched = max(_worth(match.counts, rarity) for match in matches.values()) or 1
    window = _scores({id: _joined(matches, _window(id, by_id)) for id in by_id}, rarity)
    episode_of, burst_of = _episodes(readings), _bursts(readings)
    episode = _group_scores(matches, episode_of, rarity)
    burst = _group_scores(matches, burst_of, rarity)
    asking = {burst_of[id] for id, each in by_id.items() if each.has_question}
    meaning = _standardised(similarity)
    episode_meaning: dict[int, float] = {}
    for id, first in episode_of.items():
        episode_meaning[first] = max(episode_meaning.get(first, -math.inf), meaning.get(id, 0))
    near, items = around(query.spans), [each.item for each in readings]
    named = _telling({c.id: query.names(c.sender, from_me=c.from_me) for c in items})
    dated = _telling({c.id: _within(c, near) for c in items})
    for each in readings:
        item, id = each.item, each.item.id
        before = by_id.get(item.before or 0)
        burst_before = burst_of.get(by_id[burst_of[id]].item.before or 0, 0)
        yield Signals(
            own=own[id],
            first_person=_worth(each.first_person, rarity) / most_matched,
            window=window[id],
            episode=episode[episode_of[id]],
            answer=own[before.item.id] if before and before.has_question else 0,
            burst_answer=burst[burst_before] if burst_before in asking else 0,
            speaker=named[id],
            date=dated[id] * _within(item, query.spans),
            near_date=dated[id],
            time_word=each.has_time_word,
            asks=each.ends_as_question,
            substance=math.log1p(each.match.length) / 3,
            recency=math.exp2(-max(0, query.now_ms - item.at_ms) / RECENCY_HALF_LIFE_MS),
            reviewed=0 if item.type == MESSAGE else own[id],
            meaning=meaning.get(id, 0),
            meaning_before=meaning.get(item.before or 0, 0),
            meaning_after=meaning.get(item.after or 0, 0),
            episode_meaning=episode_meaning[episode_of[id]],
        )


def _worth(matched: Iterable[str], rarity: Mapping[str, float]) -> float:
    return sum(map(rarity.__getitem__, matched))


def _rarity(query: Query, matches: Mapping[int, Match]) -> dict[str, float]:
    """Each term's weight. Counted among the candidates, it tells them apart as well as IDF."""
    holders = Counter(chain.from_iterable(match.counts for match in matches.values()))
    return {
        term: query.weights[term] * math.log(1 + 2 * len(matches) / (count + 0.5)) ** 1.3
        for term, count in holders.items()
    }


def _scores(matches: Mapping[int, Match], rarity: Mapping[str, float]) -> dict[int, float]:
    """BM25, scaled so that the best is 1."""
    usual_length = (sum(match.length for match in matches.values()) or 1) / len(matches)
    raw = {}
    for id, (counts, length) in matches.items():
        half = half_count(length / usual_length)
        raw[id] = sum([rarity[term] * n / (n + half) for term, n in counts.items()])
    highest = max(raw.values()) or 1
    return {id: score / highest for id, score in raw.items()}


def _group_scores(
    matches: Mapping[int, Match], group_of: Mapping[int, int], rarity: Mapping[str, float]
) -> dict[int, float]:
    """The score of each group's messages as one text."""
    members = defaultdict(list)
    for id, group in group_of.items():
        members[group].append(id)
    return _scores({group: _joined(matches, ids) for group, ids in members.items()}, rarity)


def _telling(marked: Mapping[int, bool]) -> dict[int, float]:
    """A mark says more when few candidates bear it: one speaker of fifty, rather than of two."""
    share = max(1, sum(marked.values())) / len(marked)
    strength = min(MOST_TELLING, max(1, -math.log2(share) / 2))
    return {id: strength * bears for id, bears in marked.items()}


def _standardised(scores: Mapping[int, float]) -> dict[int, float]:
    """Each embedding model has a range of its own. Here 1 is three deviations above the mean."""
    mean = sum(scores.values()) / (len(scores) or 1)
    deviation = math.sqrt(sum((s - mean) ** 2 for s in scores.values()) / (len(scores) or 1))
    return {id: (score - mean) / (3 * deviation or 1) for id, score in scores.items()}


def _joined(matches: Mapping[int, Match], ids: Sequence[int]) -> Match:
    counts, length = matches[ids[0]].counts.copy(), matches[ids[0]].length
    for id in ids[1:]:
        match = matches[id]
        length += match.length
        for term, count in match.counts.items():
            counts[term] = counts.get(term, 0) + count
    return Match(counts, length)


def _window(centre: int, by_id: Mapping[int, Reading]) -> list[int]:
    """The message and two on each side."""
    ids: list[int | None] = [centre]
    if before := by_id.get(by_id[centre].item.before or 0):
        ids += (before.item.id, before.item.before)
    if after := by_id.get(by_id[centre].item.after or 0):
        ids += (after.item.id, after.item.after)
    return [id for id in ids if id and id in by_id]


def _episodes(readings: Iterable[Reading]) -> dict[int, int]:
    """For each id, the first of its episode: a chat's talk with no long gap."""
    return _runs(
        readings,
        lambda last, item: last.chat == item.chat and item.at_ms - last.at_ms <= EPISODE_GAP_MS,
    )


def _bursts(readings: Iterable[Reading]) -> dict[int, int]:
    """For each id, the first of its burst: one person's bubbles with nobody's between."""
    return _runs(readings, lambda last, item: item.before == last.id and item.sender == last.sender)


def _runs(
    readings: Iterable[Reading], goes_on: Callable[[Candidate, Candidate], bool]
) -> dict[int, int]:
    first_of: dict[int, int] = {}
    last = None
    for item in sorted((each.item for each in readings), key=_PLACE):
        if last and last.type == item.type == MESSAGE and goes_on(last, item):
            first_of[item.id] = first_of[last.id]
        else:
            first_of[item.id] = item.id
        last = item
    return first_of


def _within(candidate: Candidate, spans: Sequence[Span]) -> bool:
    return bool(spans) and any(start <= candidate.at_ms < end for start, end in spans)
