"""The index inside this process: Qdrant Edge, in shards of bounded size.

Edge holds the GIL through every call, and keeps a shard's postings in RAM until it is optimised.
So each shard takes one range of ids, and a child process optimises it once the ids have moved on.

Edge maps sparse files into memory, where a full disk kills the process with SIGBUS. So whatever
touches a shard first checks for room.
"""

import asyncio
import math
import shutil
import uuid
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import qdrant_edge as edge

from yanshi_memory.index import shard as shards
from yanshi_memory.index.base import SCOPES, TIME, VECTOR, Hit, Point, Search, Vector
from yanshi_runtime.processes.launcher import launched, python_module
from yanshi_runtime.service.disk import require_room
from yanshi_runtime.telemetry.logs import Log

log = Log("yanshi.index")

SHARD_IDS = 65_536
MOST_HITS = 640
"""Each shard gives its own best, and the spares cost nothing more to find."""
COMPACT = "compact"
"""A file in each shard that has had no new point since it was rewritten."""


class EmbeddedIndex:
    """Searches may overlap anything. The caller makes one change at a time."""

    def __init__(self, folder: Path, shard_ids: int = SHARD_IDS) -> None:
        self._folder = folder
        self._shard_ids = shard_ids
        self._shards: dict[int, edge.EdgeShard] = {}
        self._sizes: dict[int, int] = {}

    async def open(self) -> None:
        await self.close()
        for path in self._folder.glob("new-*"):
            # A rewrite that was cut short, perhaps by filling the disk.
            shutil.rmtree(path, ignore_errors=True)
        for path in sorted(self._folder.glob("*")):
            require_room(self._folder)
            try:
                self._keep(int(path.name), edge.EdgeShard.load(str(path)))
            except Exception:
                # SQL can give a damaged shard's items again.
                log.warning("index.shard_dropped", shard=path.name)
                shutil.rmtree(path, ignore_errors=True)
            await asyncio.sleep(0.001)

    async def add(self, points: Sequence[Point]) -> None:
        by_shard = defaultdict(list)
        for point in points:
            payload = {SCOPES: point.scopes, TIME: point.at_ms}
            stored = edge.Point(point.id, {VECTOR: _vector(point.vector)}, payload)
            by_shard[point.id // self._shard_ids].append(stored)
        dense_size = len(points[0].vector) if isinstance(points[0].vector, list) else None
        for number, batch in by_shard.items():
            if number not in self._shards:
                require_room(self._folder)
                self._keep(number, shards.create(self._path(number), dense_size))
            (self._path(number) / COMPACT).unlink(missing_ok=True)
            await self._change(number, edge.UpdateOperation.upsert_points(batch))
        if dense_size is None:
            for number in self._shards.keys() - by_shard.keys() - {max(self._shards)}:
                if not (self._path(number) / COMPACT).exists():
                    await self._rewrite(number)

    async def remove(self, ids: Sequence[int]) -> None:
        for number in self._holding(ids):
            await self._change(number, edge.UpdateOperation.delete_points(list(ids)))

    async def purge(self, ids: Sequence[int]) -> None:
        for number in self._holding(ids):
            await self._rewrite(number)

    async def search(self, search: Search) -> list[Hit]:
        query = edge.Query.Nearest(_vector(search.vector), using=VECTOR)
        request = edge.SearchRequest(query, search.limit, filter=_filter(search))
        is_sparse = isinstance(search.vector, dict)
        hits = []
        for number in list(self._shards):
            # Other work, and the caller's timeout, get their turn between shards.
            await asyncio.sleep(0)
            if (shard := self._shards.get(number)) is None:
                continue
            require_room(self._folder)
            # Each shard has its own IDF, which grows with the logarithm of its size.
            scale = 1 / math.log(2 + self._sizes[number]) if is_sparse else 1
            hits += [(hit.score * scale, hit.id) for hit in shard.search(request)]
        hits.sort(reverse=True)
        return [Hit(int(id), score) for score, id in hits[: max(search.limit, MOST_HITS)]]

    async def count(self) -> int:
        for number in [number for number in self._shards if not self._path(number).exists()]:
            self._drop(number)
        return sum(self._sizes.values())

    async def clear(self) -> None:
        await self.close()
        with suppress(FileNotFoundError):
            await asyncio.to_thread(shutil.rmtree, self._folder)

    async def close(self) -> None:
        for number in list(self._shards):
            self._drop(number)

    def _path(self, number: int) -> Path:
        return self._folder / f"{number:06}"

    def _holding(self, ids: Iterable[int]) -> set[int]:
        return {id // self._shard_ids for id in ids} & self._shards.keys()

    def _keep(self, number: int, shard: edge.EdgeShard) -> None:
        self._shards[number] = shard
        self._sizes[number] = shard.info().points_count

    def _drop(self, number: int) -> None:
        del self._sizes[number]
        # Closing flushes, which fails where the folder is gone. Nothing unflushed was counted on.
        with suppress(Exception):
            self._shards.pop(number).close()

    async def _change(self, number: int, operation: edge.UpdateOperation) -> None:
        shard = self._shards[number]
        require_room(self._folder)
        shard.update(operation)
        await asyncio.sleep(0)
        require_room(self._folder)
        shard.flush()
        self._keep(number, shard)

    async def _rewrite(self, number: int) -> None:
        path = self._path(number)
        # The child of a killed process may still be writing under an earlier name.
        fresh = self._folder / f"new-{uuid.uuid4().hex}"
        # The child works on a copy, in which no file is sparse.
        require_room(self._folder, sum(file.stat().st_size for file in path.rglob("*")))
        command = python_module(shards.__name__, str(path), str(fresh))
        async with launched(shards.__name__, command) as child:
            await child.exchange()
        if status := child.process.returncode:
            raise OSError(f"Rewriting the index shard {path} ended with status {status}.")
        rewritten = fresh.exists()
        self._drop(number)
        old = path.rename(fresh.with_suffix(".old"))
        if rewritten:
            (fresh / COMPACT).touch()
            self._keep(number, edge.EdgeShard.load(str(fresh.rename(path))))
        await asyncio.to_thread(shutil.rmtree, old)


def _vector(vector: Vector) -> list[float] | edge.SparseVector:
    if isinstance(vector, list):
        return vector
    return edge.SparseVector(list(vector), list(vector.values()))


def _filter(search: Search) -> edge.Filter:
    scopes = [edge.FieldCondition(SCOPES, match=edge.MatchAny(list(s))) for s in search.scopes]
    return edge.Filter(
        must=[*scopes, *([edge.HasIdCondition(set(search.ids))] if search.ids else [])],
        should=[
            edge.FieldCondition(TIME, range=edge.RangeFloat(gte=start, lt=end))
            for start, end in search.spans
        ]
        or None,
    )
