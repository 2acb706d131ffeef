"""Orders the candidates of a search by their text, their neighbours, speaker and date.

Everything is computed from the candidates alone, so a point never depends on another message.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from yanshi_memory.index.base import Span
from yanshi_memory.search.query import Query
from yanshi_memory.search.terms import LENGTH_PENALTY, fold, terms, weight

DAY_MS = 86_400_000
EPISODE_GAP_MS = 30 * 60_000
RECENCY_HALF_LIFE_MS = 30 * DAY_MS
MOST_TELLING = 2.5

# What each signal adds at its strongest. The best match of a message's own words adds 1.
WINDOW = 1.0
EPISODE = 0.45
PREVIOUS = 0.15
ANSWER = 0.55
NEXT = 0.15
SPEAKER = 0.9
DATE = 1.6
NEAR_DATE = 1.1
TIME_WORD = 0.2
ASKS = -0.15
OPENS = 0.2
SUBSTANCE = 0.2
RECENCY = 0.1
REVIEWED = 0.5
MEANING = 1.5
MEANING_NEARBY = 0.3

_TIME_WORD = re.compile(
    r"\b(?:yesterday|today|tonight|tomorrow|ago|recently|(?:last|next|this) "
    r"(?:night|week|weekend|month|year|summer|\w+day))\b"
    r"|[昨前明后今][天晚]|[上下]个?(?:周|星期|礼拜|月)|[去明]年"
)
_QUESTION_ENDS = ("?", "吗", "呢")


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
    """Best first. `similarity` holds the embedder's scores, for the candidates that it found."""
    by_id = {candidate.id: candidate for candidate in candidates}
    texts = {candidate.id: fold(candidate.text) for candidate in candidates}
    matches = {id: _match(query, text) for id, text in texts.items()}
    rarity = _rarity(query, matches)
    own = _scores(matches, rarity)
    window = _scores({c.id: _joined(matches, _window(c, by_id)) for c in candidates}, rarity)
    episodes = _episodes(candidates)
    joined = {ids[0]: _joined(matches, ids) for ids in episodes}
    by_episode = _scores(joined, rarity, LENGTH_PENALTY / 2)
    episode = {id: by_episode[ids[0]] for ids in episodes for id in ids}
    meaning = _spread({id: score for id, score in similarity.items() if id in by_id})
    usual_length = _usual_length(matches)
    near = around(query.spans)
    named = _telling(
        {
            c.id: c.sender in query.speakers or (query.about_own_words and c.from_me)
            for c in candidates
        }
    )
    dated = _telling({c.id: _within(c, near) for c in candidates})

    def score(c: Candidate) -> float:
        before, after, text = c.before or 0, c.after or 0, texts[c.id]
        answers = any(mark in texts.get(before, "") for mark in _QUESTION_ENDS)
        return (
            own[c.id]
            + WINDOW * window[c.id]
            + EPISODE * episode[c.id]
            + (PREVIOUS + ANSWER * answers) * own.get(before, 0)
            + NEXT * own.get(after, 0)
            + MEANING * meaning.get(c.id, 0)
            + MEANING_NEARBY * (meaning.get(before, 0) + meaning.get(after, 0))
            + SPEAKER * named[c.id]
            + (DATE if _within(c, query.spans) else NEAR_DATE) * dated[c.id]
            + TIME_WORD * bool(_TIME_WORD.search(text))
            + ASKS * text.rstrip().endswith(_QUESTION_ENDS)
            + OPENS * (c.before is None)
            + SUBSTANCE * min(1, matches[c.id].length / usual_length)
            + RECENCY * math.exp2(-max(0, query.now_ms - c.at_ms) / RECENCY_HALF_LIFE_MS)
            + REVIEWED * (c.type != "message") * own[c.id]
        )

    return sorted(((score(c), c) for c in candidates), reverse=True)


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
    scores = {
        id: sum([rarity[term] * weight(n, length / usual, penalty) for term, n in counts.items()])
        for id, (counts, length) in matches.items()
    }
    best = max(scores.values(), default=0) or 1
    return {id: score / best for id, score in scores.items()}


def _telling(marked: Mapping[int, bool]) -> dict[int, float]:
    """A mark says more when few candidates bear it: one speaker of fifty, rather than of two."""
    share = max(1, sum(marked.values())) / len(marked)
    strength = min(MOST_TELLING, max(1, -math.log2(share) / 2))
    return {id: strength * bears for id, bears in marked.items()}


def _spread(scores: Mapping[int, float]) -> dict[int, float]:
    """From 0 to 1, since each embedding model has a range of its own."""
    worst, best = min(scores.values(), default=0), max(scores.values(), default=0)
    return {id: (s - worst) / (best - worst) if best > worst else 1 for id, s in scores.items()}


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
        if not goes_on or c.type != "message":
            episodes.append([])
        episodes[-1].append(c.id)
        last = c if c.type == "message" else None
    return episodes


def _within(candidate: Candidate, spans: Sequence[Span]) -> bool:
    return bool(spans) and any(start <= candidate.at_ms < end for start, end in spans)
