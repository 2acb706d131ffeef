"""What memory asks of Qdrant."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

Sparse = dict[int, float]
Vector = Sparse | list[float]
Span = tuple[int, int]
"""From one time up to another, in milliseconds since the epoch."""

VECTOR = "v"
SCOPES = "s"
TIME = "t"


class Point(NamedTuple):
    id: int
    vector: Vector
    scopes: Sequence[int]
    at_ms: int


class Search(NamedTuple):
    vector: Vector
    scopes: Sequence[Sequence[int]]
    """A point must have a scope from each of these lists."""
    limit: int
    spans: Sequence[Span] = ()
    """If there are any, a point must lie in one of them."""
    ids: Sequence[int] = ()
    """If there are any, only these points are scored."""


class Hit(NamedTuple):
    id: int
    score: float


class Index(Protocol):
    """One collection. Its first point decides whether it is sparse or dense, and of what size."""

    async def open(self) -> None: ...

    async def add(self, points: Sequence[Point]) -> None:
        """Returns once the points are on disk."""

    async def remove(self, ids: Sequence[int]) -> None: ...

    async def purge(self, ids: Sequence[int]) -> None:
        """Leave no trace on disk of these removed points, where that is in our hands."""

    async def search(self, search: Search) -> list[Hit]:
        """Best first. After the `limit` best may come others that were found on the way."""

    async def count(self) -> int:
        """How many points are still there. Fewer than were added means that some were lost."""

    async def clear(self) -> None: ...

    async def close(self) -> None: ...
