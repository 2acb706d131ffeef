"""One Qdrant Edge shard on disk. Run as a program, this rewrites a shard compactly."""

import shutil
import sys
from pathlib import Path
from typing import Any

import qdrant_edge as edge

from yanshi_memory.index.base import SCOPES, TIME, VECTOR

COPIED_AT_ONCE = 2000


def create(folder: Path, dense_size: int | None) -> edge.EdgeShard:
    cold = edge.Memory.Cold
    vectors: dict[str, Any]
    if dense_size is None:
        sparse = edge.EdgeSparseVectorParams(modifier=edge.Modifier.Idf, memory=cold)
        vectors = {"sparse_vectors": {VECTOR: sparse}}
    else:
        half = edge.VectorStorageDatatype.Float16
        dense = edge.EdgeVectorParams(dense_size, edge.Distance.Cosine, datatype=half, memory=cold)
        vectors = {"vectors": {VECTOR: dense}}
    folder.mkdir(parents=True)
    config = edge.EdgeConfig(
        **vectors,
        payload_memory=cold,
        max_search_threads=1,
        # SQL is the log: a row is marked indexed only after a flush.
        wal_enabled=False,
        optimizers=edge.EdgeOptimizersConfig(indexing_threshold=1, default_segment_number=1),
    )
    shard = edge.EdgeShard.create(str(folder), config)
    for field, is_range in ((SCOPES, False), (TIME, True)):
        schema = edge.IntegerIndexParams(lookup=not is_range, range=is_range, memory=cold)
        shard.update(edge.UpdateOperation.create_field_index(field, schema))
    return shard


def rewrite(source: Path, target: Path) -> None:
    """Copy the living points into a new shard, whose postings are on disk rather than in RAM."""
    # The service keeps searching the source, and a folder must not be opened twice.
    copy = shutil.copytree(source, target.with_suffix(".copy"))
    old, new, dense_size, offset = edge.EdgeShard.load(str(copy)), None, None, None
    while True:
        request = edge.ScrollRequest(offset, COPIED_AT_ONCE, with_payload=True, with_vector=True)
        records, offset = old.scroll(request)
        vectors: list[Any] = [record.vector for record in records]
        if not records:
            break
        if new is None:
            first = vectors[0][VECTOR]
            dense_size = len(first) if isinstance(first, list) else None
            new = create(target, dense_size)
        points = [edge.Point(r.id, v, r.payload) for r, v in zip(records, vectors, strict=True)]
        new.update(edge.UpdateOperation.upsert_points(points))
        if offset is None:
            break
    old.close()
    shutil.rmtree(copy)
    if new is not None:
        # A dense search scans one chat's vectors, so a graph over all chats would go unused.
        if dense_size is None:
            new.optimize()
        new.flush()
        new.close()


if __name__ == "__main__":
    rewrite(Path(sys.argv[1]), Path(sys.argv[2]))
