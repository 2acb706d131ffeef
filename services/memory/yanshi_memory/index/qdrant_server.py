"""The index on a Qdrant server. Its client is heavy, so import this only when one is set."""

from collections.abc import Iterator, Sequence

from qdrant_client import AsyncQdrantClient, models

from yanshi_memory.index.base import SCOPES, TIME, VECTOR, Hit, Point, Search, Vector
from yanshi_runtime.http.proxies import proxy_for

TIMEOUT_S = 10
VALUES_A_REQUEST = 400_000
"""Of vectors. Each takes some 30 bytes, and a server accepts a body of 32 MB."""
_VACUUM_SOON = models.OptimizersConfigDiff(deleted_threshold=0, vacuum_min_vector_number=100)
"""By default a segment keeps deleted points until it has 1,000, and a fifth of them are deleted.
A server accepts no number under 100."""


def connect(url: str, api_key: str | None) -> AsyncQdrantClient:
    """Where the address names no port, https has its usual one, and http has Qdrant's."""
    port = 443 if url.startswith("https:") else 6333
    return AsyncQdrantClient(
        url,
        port=port,
        api_key=api_key,
        timeout=TIMEOUT_S,
        check_compatibility=False,
        proxy=proxy_for(url),
        trust_env=False,
    )


class ServerIndex:
    def __init__(self, client: AsyncQdrantClient, collection: str) -> None:
        self._client = client
        self._collection = collection
        self._exists = False
        self._is_set_up = False

    async def open(self) -> None:
        self._exists = await self._client.collection_exists(self._collection)

    async def add(self, points: Sequence[Point]) -> None:
        if not await self._is_there():
            await self._create(points[0].vector)
        await self._set_up()
        for some in _requests(points):
            await self._upsert(some)

    async def _upsert(self, points: Sequence[Point]) -> None:
        stored = [
            models.PointStruct(
                id=point.id,
                vector={VECTOR: _vector(point.vector)},
                payload={SCOPES: list(point.scopes), TIME: point.at_ms},
            )
            for point in points
        ]
        await self._client.upsert(self._collection, stored, wait=True)

    async def remove(self, ids: Sequence[int]) -> None:
        if await self._is_there():
            await self._client.delete(self._collection, list(ids), wait=True)

    async def purge(self, ids: Sequence[int]) -> None:
        """A server vacuums by itself, once it is set up to."""
        if await self._is_there():
            await self._set_up()

    async def search(self, search: Search) -> list[Hit]:
        if not await self._is_there():
            return []
        found = await self._client.query_points(
            self._collection,
            _vector(search.vector),
            using=VECTOR,
            query_filter=_filter(search),
            limit=search.limit,
            with_payload=False,
        )
        return [Hit(int(point.id), point.score) for point in found.points]

    async def count(self) -> int:
        await self.open()
        return (await self._client.count(self._collection)).count if self._exists else 0

    async def clear(self) -> None:
        await self._client.delete_collection(self._collection)
        self._exists = False

    async def close(self) -> None:
        await self._client.close()

    async def _is_there(self) -> bool:
        # Another replica may have made it since.
        if not self._exists:
            await self.open()
        return self._exists

    async def _create(self, sample: Vector) -> None:
        if isinstance(sample, list):
            cosine = models.VectorParams(size=len(sample), distance=models.Distance.COSINE)
            await self._client.create_collection(self._collection, {VECTOR: cosine})
        else:
            idf = models.SparseVectorParams(modifier=models.Modifier.IDF)
            await self._client.create_collection(self._collection, {}, {VECTOR: idf})
        self._exists, self._is_set_up = True, False

    async def _set_up(self) -> None:
        """Done once after each start, since an earlier try may have been cut short."""
        if self._is_set_up:
            return
        await self._client.update_collection(self._collection, optimizers_config=_VACUUM_SOON)
        for field in (SCOPES, TIME):
            await self._client.create_payload_index(
                self._collection, field, models.PayloadSchemaType.INTEGER
            )
        self._is_set_up = True


def _requests(points: Sequence[Point]) -> Iterator[Sequence[Point]]:
    start = values = 0
    for number, point in enumerate(points):
        if values and values + len(point.vector) > VALUES_A_REQUEST:
            yield points[start:number]
            start, values = number, 0
        values += len(point.vector)
    yield points[start:]


def _vector(vector: Vector) -> list[float] | models.SparseVector:
    if isinstance(vector, list):
        return vector
    return models.SparseVector(indices=list(vector), values=list(vector.values()))


def _filter(search: Search) -> models.Filter:
    scopes = [
        models.FieldCondition(key=SCOPES, match=models.MatchAny(any=list(each)))
        for each in search.scopes
    ]
    return models.Filter(
        must=[*scopes, *([models.HasIdCondition(has_id=list(search.ids))] if search.ids else [])],
        should=[
            models.FieldCondition(key=TIME, range=models.Range(gte=start, lt=end))
            for start, end in search.spans
        ]
        or None,
    )
