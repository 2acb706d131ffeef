"""Answers a recall: the indexes find candidates, SQL vouches for them, and the ranking orders."""

import asyncio
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from itertools import islice
from typing import TypeVar

from prometheus_client import Counter as MetricCounter
from prometheus_client import Histogram

from yanshi_contracts.common.words import say
from yanshi_contracts.ingest.messages import Origin
from yanshi_contracts.memory.recall import Example, Recall, Recalled, Recollection, Relationship
from yanshi_memory.index.base import Hit, Search, Vector
from yanshi_memory.index.indexes import Indexes
from yanshi_memory.index.sync_sparse import Indexer
from yanshi_memory.items import chat_store
from yanshi_memory.items.times import from_ms
from yanshi_memory.memories import relationship_store
from yanshi_memory.memories.wording import LABEL_LANGUAGE
from yanshi_memory.recall import audience, example_store, ranking
from yanshi_memory.recall import store as candidates
from yanshi_memory.recall.due_and_recent_store import due_and_recent
from yanshi_memory.recall.query import Query, clipped, names_in, read_query
from yanshi_memory.recall.ranking import Candidate, around
from yanshi_memory.recall.repeats import distinct_items
from yanshi_memory.recall.terms import query_vector
from yanshi_memory.style.reader import Style, StyleReader
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import Outage, describe
from yanshi_runtime.settings.root import Settings
from yanshi_runtime.telemetry.logs import Log

T = TypeVar("T")

MIN_HITS = 80
WIDENING = 8
"""How many times as many hits are asked for, where the first were copies of a few lines."""
MOST_COPIES = 8
"""Of one line among a search's hits. Each copy has neighbours of its own, so some are kept."""
ROWS_AT_ONCE, TEXTS_AT_ONCE = 64, 160
"""Between these, other work gets its turn on the event loop."""
NEIGHBOURS = 2
"""On each side of the best hits."""
SEARCH_TIMEOUT_S = 0.8
MAX_RELATIONSHIPS = 5
ALWAYS_INCLUDED_SCORE = 10.0
"""Above any that a search gives."""

log = Log("yanshi.recall")
recalls = MetricCounter("yanshi_recalls", "Recalls that were answered.", ["partial"])
seconds = Histogram(
    "yanshi_recall_seconds",
    "How long a recall took.",
    ["account"],
    buckets=(0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2),
)


@dataclass
class _Found:
    limit: int
    """Of the hits of one search."""
    ids: set[int] = field(default_factory=set)
    rankings: list[tuple[list[int], int]] = field(default_factory=list)
    """Each search's hits, and how many of its best have their neighbours as candidates too."""
    partial: bool = False
    has_more: bool = False
    """Whether a search stopped at its limit."""

    def add(self, hits: list[int], seeds: int) -> None:
        self.ids.update(hits)
        self.rankings.append((hits, seeds))

    def best_among(self, readable: Collection[int]) -> tuple[set[int], set[int]]:
        """Returns the hits to keep, and the seeds. A search asks for spares, for excluded lines."""
        kept, seeds = set[int](), set[int]()
        for hits, seed_count in self.rankings:
            ids = [id for id in hits if id in readable]
            kept.update(ids[: self.limit])
            seeds.update(ids[:seed_count])
        return kept, seeds


class Recaller:
    def __init__(
        self, settings: Settings, clock: Clock, database: Database, indexes: Indexes
    ) -> None:
        self._settings = settings
        self._clock = clock
        self._database = database
        self._indexes = indexes
        self._styles = StyleReader(settings, clock)

    async def recall(self, ask: Recall) -> Recollection:
        if ask.k == 0:
            now = self._settings.local_time(ask.account, self._clock.now())
            known = await self._database.read(lambda tx: _relationships(tx, ask, now))
            return Recollection(relationships=known)
        with seconds.labels(ask.account).time():
            return await self._recall(ask)

    async def _recall(self, ask: Recall) -> Recollection:
        chat_key, text = audience.chat_key_of(ask.account, ask.chat), clipped(ask.query)
        now = self._settings.local_time(ask.account, self._clock.now())
        names = await self._database.read(lambda tx: candidates.names_in(tx, chat_key))
        asker = (*ask.people, ask.chat)[0]
        query = read_query(text, names_in(text, names), asker, now, ask.search)
        found = _Found(max(MIN_HITS, 2 * ask.k))
        # All that is answered is read after the embedder's call, during which words may go.
        meaning = await self._meaning_of(ask, query, found)
        always, (own, style) = await self._database.read(
            lambda tx: (_always_included(tx, ask, now), self._of_owner(tx, ask))
        )
        shown = {item.id for item in always.items}
        best = await self._best(ask, query, meaning, found, shown)
        if len(best) < ask.k and found.has_more:
            found = _Found(WIDENING * found.limit, partial=found.partial)
            best = await self._best(ask, query, meaning, found, shown)
        alike, answers = [item for _, item in best], tuple[Example, ...]()
        if own:
            latest = () if style.exchanges else own
            answers = await self._database.read(
                lambda tx: example_store.find(tx, ask, alike, latest)
            )
        recalls.labels(found.partial).inc()
        return Recollection(
            items=distinct_items([*always.items, *(_recalled(*each) for each in best)]),
            partial=found.partial,
            relationships=always.relationships,
            examples=answers,
            usual_examples=style.exchanges,
            form=style.form,
        )

    def _of_owner(self, tx: Tx, ask: Recall) -> tuple[Sequence[example_store.OwnLine], Style]:
        own = example_store.latest_own(tx, ask)
        if ask.style is None:
            return own, Style()
        return own, self._styles.read(tx, ask, ask.style, has_own_lines=bool(own))

    async def _best(
        self,
        ask: Recall,
        query: Query,
        meaning: Vector | None,
        found: _Found,
        shown: Collection[str],
    ) -> list[tuple[float, Candidate]]:
        await self._by_words(ask, query, found)
        await self._by_meaning(ask, meaning, found)
        pool = [item for item in await self._pool(ask, query, found) if item.key not in shown]
        if not pool:
            return []
        similarity = await self._similarity(meaning, pool, found)
        readings = await _in_slices(ranking.read(query, item) for item in pool)
        scores = await _in_slices(ranking.scores(query, readings, similarity))
        return ranking.best(readings, scores, ask.k)

    async def _pool(self, ask: Recall, query: Query, found: _Found) -> list[Candidate]:
        """The hits, the first lines of the days that are named, and the best hits' neighbours."""
        on_the_days, chat_key = set[int](), audience.chat_key_of(ask.account, ask.chat)
        if query.spans:
            dated = partial(
                candidates.during, chat_key=chat_key, spans=query.spans, limit=found.limit // 2
            )
            on_the_days.update(await self._database.read(dated))
        pool = await self._read(ask, list(found.ids | on_the_days))
        ids, reach = found.best_among({item.id for item in pool})
        ids |= on_the_days
        pool = [item for item in pool if item.id in ids]
        for _ in range(NEIGHBOURS):
            reached = [item for item in pool if item.id in reach]
            reach = {id for item in reached for id in (item.before, item.after) if id}
            pool += await self._read(ask, list(reach - ids))
            ids |= reach
        return pool

    async def _read(self, ask: Recall, ids: Sequence[int]) -> list[Candidate]:
        rows: list[Candidate] = []
        for start in range(0, len(ids), ROWS_AT_ONCE):
            await asyncio.sleep(0)
            some = ids[start : start + ROWS_AT_ONCE]
            rows += await self._database.read(partial(_allowed, ask=ask, ids=some))
        return rows

    async def _by_words(self, ask: Recall, query: Query, found: _Found) -> None:
        vector, limit = query_vector(query.weights), found.limit
        searches = _searches(ask, vector, limit)
        if query.spans:
            searches.append(searches[0]._replace(limit=limit // 2, spans=around(query.spans)))
        if speaker_keys := [
            audience.speaker_key_of(ask.account, person) for person in query.speakers
        ]:
            scopes = [[audience.chat_key_of(ask.account, ask.chat)], speaker_keys]
            searches.append(Search(vector, scopes, limit // 2))
        await self._gather(ask, self._indexes.words, searches if vector else (), found, limit // 2)

    async def _gather(
        self, ask: Recall, indexer: Indexer, searches: Sequence[Search], found: _Found, seeds: int
    ) -> None:
        for search, hits in zip(searches, await _search(indexer, searches, found), strict=False):
            found.has_more |= len(hits) >= search.limit
            found.add(await self._with_few_copies(ask, hits, search.limit), seeds)

    async def _with_few_copies(self, ask: Recall, hits: list[Hit], limit: int) -> list[int]:
        """Returns the ids of the best hits, passing over a line's copies after the first few."""
        chat_key, kept, copies = audience.chat_key_of(ask.account, ask.chat), [], Counter[str]()
        for start in range(0, len(hits), TEXTS_AT_ONCE):
            await asyncio.sleep(0)
            ids = [hit.id for hit in hits[start : start + TEXTS_AT_ONCE]]
            read = partial(candidates.texts, ids=ids, chat_key=chat_key, known=ask.exclude)
            texts = await self._database.read(read)
            for id in filter(texts.__contains__, ids):
                copies[texts[id]] += 1
                if copies[texts[id]] <= MOST_COPIES:
                    kept.append(id)
            if len(kept) >= limit:
                break
        return kept[:limit]

    async def _meaning_of(self, ask: Recall, query: Query, found: _Found) -> Vector | None:
        """Returns the query's vector, where there is an embedder that may see this chat."""
        meanings, chat_key = self._indexes.meanings, audience.chat_key_of(ask.account, ask.chat)
        if not (meanings and query.topic):
            return None
        if not await self._database.read(lambda tx: chat_store.is_on(tx, chat_key)):
            return None
        try:
            return await meanings.embed_query(ask.account, query.topic)
        except Outage as error:
            log.warning("recall.partial", error=str(error))
            found.partial = True
            return None

    async def _by_meaning(self, ask: Recall, meaning: Vector | None, found: _Found) -> None:
        if meaning and (meanings := self._indexes.meanings):
            searches = _searches(ask, meaning, found.limit)
            await self._gather(ask, meanings, searches, found, found.limit // 4)

    async def _similarity(
        self, meaning: Vector | None, pool: list[Candidate], found: _Found
    ) -> dict[int, float]:
        if not (meaning and self._indexes.meanings):
            return {}
        scoring = Search(meaning, [], len(pool), ids=[item.id for item in pool])
        searched = await _search(self._indexes.meanings, [scoring], found)
        return {hit.id: hit.score for hits in searched for hit in hits}


async def _in_slices(work: Iterator[T]) -> list[T]:
    done: list[T] = []
    while True:
        await asyncio.sleep(0)
        if not (some := list(islice(work, ROWS_AT_ONCE))):
            return done
        done += some


def _searches(ask: Recall, vector: Vector, limit: int) -> list[Search]:
    return [
        Search(vector, [audience.message_scopes(ask.account, ask.chat)], limit + len(ask.exclude)),
        Search(vector, [audience.memory_scopes(ask.account, ask.chat)], limit // 4),
    ]


async def _search(indexer: Indexer, searches: Iterable[Search], found: _Found) -> list[list[Hit]]:
    found.partial |= not indexer.whole
    try:
        async with asyncio.timeout(SEARCH_TIMEOUT_S):
            return [await indexer.search(search) for search in searches]
    except Exception as error:
        # Whatever is wrong with Qdrant, the reply goes on without it.
        log.warning("recall.partial", error=describe(error))
        found.partial = True
        return []


def _always_included(tx: Tx, ask: Recall, now: datetime) -> Recollection:
    """Returns what a reply to these people should know, whatever they said."""
    if not ask.people:
        return Recollection()
    due = due_and_recent(tx, audience.chat_key_of(ask.account, ask.chat), ask.people[0], now)
    items = []
    for item in _allowed(tx, ask, due):
        if due_at := due[item.id]:
            local = due_at.astimezone(now.tzinfo)
            when = {"month": f"{local:%m}", "day": f"{local:%d}", "time": f"{local:%H:%M}"}
            text = say(LABEL_LANGUAGE, "memory.memories.label.due", text=item.text, **when)
            item = item._replace(text=text)
        items.append(_recalled(ALWAYS_INCLUDED_SCORE, item))
    return Recollection(items=tuple(items), relationships=_relationships(tx, ask, now))


def _relationships(tx: Tx, ask: Recall, now: datetime) -> tuple[Relationship, ...]:
    known = (
        relationship_store.in_chat(
            tx, relationship_store.Pair(ask.account, ask.persona, person), ask.chat, now
        )
        for person in ask.people[:MAX_RELATIONSHIPS]
        if ask.persona
    )
    return tuple(filter(None, known))


def _allowed(tx: Tx, ask: Recall, ids: Collection[int]) -> list[Candidate]:
    """Reads the items that this chat may recall. Every hit passes here, whatever an index says."""
    chat_key = audience.chat_key_of(ask.account, ask.chat)
    rows = candidates.by_id(tx, ids, chat_key, ask.exclude)
    if ask.before:
        rows = [row for row in rows if from_ms(row.at_ms) < ask.before]
    in_group = any(row.chat != ask.chat for row in rows) and candidates.is_group(tx, chat_key)
    return [
        row for row in rows if audience.may_recall(ask.account, ask.chat, row, in_group=in_group)
    ]


def _recalled(score: float, item: Candidate) -> Recalled:
    return Recalled(
        id=item.key,
        type="message" if item.type == audience.MESSAGE else "memory",
        text=item.text,
        score=round(score, 4),
        chat=item.chat,
        sender=item.sender,
        sender_name=item.sender_name,
        origin=Origin(item.origin or Origin.OTHER),
        at=from_ms(item.at_ms),
        heard_at=from_ms(item.heard_ms),
        sources=tuple(item.sources or ()),
    )
