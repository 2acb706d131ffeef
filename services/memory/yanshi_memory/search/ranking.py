"""Orders the candidates of a search by their text, their neighbours, speaker and date.

Everything is computed from the candidates alone, so a point never depends on another message.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import mul
from typing import NamedTuple

from yanshi_memory.audience import MESSAGE
from yanshi_memory.index.base import Span
from yanshi_memory.search.query import Query
from yanshi_memory.search.terms import LENGTH_PENALTY, fold, half_count, terms

DAY_MS = 86_400_000
EPISODE_GAP_MS = 30 * 60_000
RECENCY_HALF_LIFE_MS = 30 * DAY_MS
MOST_TELLING = 2.5


class Signals(NamedTuple):
    """Each is about 1 at its strongest."""

    own: float
    first_person: float
    """The match of its sentences in which the speaker speaks of themselves."""
    window: float
    episode: float
    answer: float
    """The match of the question just before it."""
    speaker: float
    date: float
    near_date: float
    time_word: float
    asks: float
    opens: float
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
    first_person=0.4,
    window=1.2,
    episode=0.5,
    answer=0.7,
    speaker=1.0,
    date=0.5,
    near_date=1.0,
    time_word=0.25,
    asks=-0.15,
    opens=0.2,
    substance=0.25,
    recency=0.1,
    reviewed=0.5,
)
HYBRID = BY_WORDS._replace(
    own=0.4,
    window=0.9,
    episode=0.15,
    answer=0.5,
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
    """Empty for what is no message."""
    at_ms: int
    text: str
    heard_ms: int
    sources: list[str] | None
    before: int | None
    """The message before this one in its episode."""
    after: int | None


class _Match(NamedTuple):
    counts: dict[str, int]
    """How often it holds each of the query's terms."""
    length: int


def around(spans: Iterable[Span]) -> list[Span]:
    """People speak of a day on its eve, and for some days afterwards."""
    return [(start - DAY_MS, end + 7 * DAY_MS) for start, end in spans]


def rank(
    query: Query, candidates: Sequence[Candidate], similarity: Mapping[int, float]
) -> list[tuple[float, Candidate]]:
    """Best first. `similarity` holds the embedder's scores, if there is one."""
    weights = HYBRID if similarity else BY_WORDS
    scores = (sum(map(mul, each, weights)) for each in signals(query, candidates, similarity))
    return sorted(zip(scores, candidates, strict=True), reverse=True)


def signals(
    query: Query, candidates: Sequence[Candidate], similarity: Mapping[int, float]
) -> Iterator[Signals]:
    by_id = {c.id: c for c in candidates}
    texts = {c.id: fold(c.text) for c in candidates}
    matches = {id: _match(query, text) for id, text in texts.items()}
    rarity, usual_length = _rarity(query, matches), _usual_length(matches)
    own = _scores(matches, rarity)
    first_person = _first_person(texts, matches, rarity)
    window = _scores({c.id: _joined(matches, _window(c, by_id)) for c in candidates}, rarity)
    meaning = _standardised(similarity)
    episodes = dict(enumerate(_episodes(candidates)))
    episode_of = {id: number for number, ids in episodes.items() for id in ids}
    joined = {number: _joined(matches, ids) for number, ids in episodes.items()}
    episode = _scores(joined, rarity, LENGTH_PENALTY / 2)
    episode_meaning = {n: max([meaning.get(id, 0) for id in ids]) for n, ids in episodes.items()}
    near = around(query.spans)
    named = _telling({c.id: query.names(c.sender, from_me=c.from_me) for c in candidates})
    dated = _telling({c.id: _within(c, near) for c in candidates})
    for c in candidates:
        id, before, text = c.id, c.before or 0, texts[c.id]
        yield Signals(
            own=own[id],
            first_person=first_person.get(id, 0),
            window=window[id],
            episode=episode[episode_of[id]],
            answer=own[before] if own.get(before) and _QUESTION.search(texts[before]) else 0,
            speaker=named[id],
            date=dated[id] * _within(c, query.spans),
            near_date=dated[id],
            time_word=bool(_TIME_WORD.search(text)),
            asks=bool(_QUESTION.fullmatch(text.rstrip()[-1:])),
            opens=c.before is None,
            substance=min(1, matches[id].length / usual_length),
            recency=math.exp2(-max(0, query.now_ms - c.at_ms) / RECENCY_HALF_LIFE_MS),
            reviewed=0 if c.type == MESSAGE else own[id],
            meaning=meaning.get(id, 0),
            meaning_before=meaning.get(before, 0),
            meaning_after=meaning.get(c.after or 0, 0),
            episode_meaning=episode_meaning[episode_of[id]],
        )


def _first_person(
    texts: Mapping[int, str], matches: Mapping[int, _Match], rarity: Mapping[str, float]
) -> dict[int, float]:
    most = max(sum([rarity[term] for term in match.counts]) for match in matches.values())
    found = {}
    for id, text in texts.items():
        if matches[id].counts and _FIRST_PERSON.search(text):
            said = terms(" ".join(filter(_FIRST_PERSON.search, _SENTENCE.findall(text))))
            found[id] = sum([rarity[term] for term in rarity.keys() & said]) / most
    return found


def _match(query: Query, folded: str) -> _Match:
    found = terms(folded)
    return _Match({term: found.count(term) for term in query.weights.keys() & found}, len(found))


def _rarity(query: Query, matches: Mapping[int, _Match]) -> dict[str, float]:
    """Each term's weight. Counted among the candidates, it tells them apart as well as IDF."""
    holders = Counter(term for match in matches.values() for term in match.counts)
    return {
        term: query.weights[term] * math.log(1 + 2 * len(matches) / (count + 0.5)) ** 1.3
        for term, count in holders.items()
    }


def _usual_length(matches: Mapping[int, _Match]) -> float:
    return (sum(match.length for match in matches.values()) or 1) / (len(matches) or 1)


def _scores(
    matches: Mapping[int, _Match], rarity: Mapping[str, float], penalty: float = LENGTH_PENALTY
) -> dict[int, float]:
    """BM25, scaled so that the best is 1."""
    usual = _usual_length(matches)
    scores = {}
    for id, (counts, length) in matches.items():
        half = half_count(length / usual, penalty)
        scores[id] = sum([rarity[term] * n / (n + half) for term, n in counts.items()])
    best = max(scores.values(), default=0) or 1
    return {id: score / best for id, score in scores.items()}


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


def _joined(matches: Mapping[int, _Match], ids: Iterable[int]) -> _Match:
    counts: dict[str, int] = {}
    length = 0
    for id in ids:
        match = matches[id]
        length += match.length
        for term, count in match.counts.items():
            counts[term] = counts.get(term, 0) + count
    return _Match(counts, length)


def _window(centre: Candidate, by_id: Mapping[int, Candidate]) -> list[int]:
    """The message and two on each side."""
    ids: list[int | None] = [centre.id]
    if before := by_id.get(centre.before or 0):
        ids += (before.id, before.before)
    if after := by_id.get(centre.after or 0):
        ids += (after.id, after.after)
    return [id for id in ids if id and id in by_id]


def _episodes(candidates: Iterable[Candidate]) -> list[list[int]]:
    episodes: list[list[int]] = []
    last = None
    for c in sorted(candidates, key=lambda c: (c.type, c.chat, c.at_ms)):
        goes_on = last and last.chat == c.chat and c.at_ms - last.at_ms <= EPISODE_GAP_MS
        if not goes_on or c.type != MESSAGE:
            episodes.append([])
        episodes[-1].append(c.id)
        last = c if c.type == MESSAGE else None
    return episodes


def _within(candidate: Candidate, spans: Sequence[Span]) -> bool:
    return bool(spans) and any(start <= candidate.at_ms < end for start, end in spans)
