"""One suite for both indexes. The client's local mode stands in for a Qdrant server."""

import shutil

import pytest

from yanshi_memory.index.base import Point, Search
from yanshi_memory.index.embedded import EmbeddedIndex

pytestmark = pytest.mark.filterwarnings("ignore:Payload indexes have no effect")

MUM, BOSS, ALICE = 2**62 + 1, 2**62 + 2, 3
POINTS = [
    Point(1, {7: 1.0}, [MUM], 1000),
    Point(2, {7: 0.5, 8: 0.5}, [MUM, ALICE], 2000),
    Point(3, {7: 1.0}, [BOSS], 3000),
    Point(4, {9: 1.0}, [MUM], 4000),
    Point(5, {}, [MUM], 5000),
]


@pytest.fixture(params=["embedded", "server"])
async def reopen(request, tmp_path):
    opened = []

    async def reopen():
        if opened:
            await opened.pop().close()
        if request.param == "embedded":
            opened.append(EmbeddedIndex(tmp_path / "index"))
        else:
            from qdrant_client import AsyncQdrantClient

            from yanshi_memory.index.server import ServerIndex

            opened.append(ServerIndex(AsyncQdrantClient(path=str(tmp_path)), "words"))
        await opened[0].open()
        return opened[0]

    yield reopen
    await opened[0].close()


async def found(index, vector, *scopes, limit=10, spans=()):
    return [hit.id for hit in await index.search(Search(vector, scopes, limit, spans))]


async def test_a_search_keeps_to_its_scopes_and_spans(reopen):
    index = await reopen()
    assert await found(index, {7: 1.0}, [MUM]) == []
    await index.add(POINTS)
    assert await found(index, {7: 1.0}, [MUM]) == [1, 2]
    assert await found(index, {7: 1.0}, [MUM], limit=1) == [1]
    assert await found(index, {7: 1.0}, [BOSS, ALICE]) == [3, 2]
    assert await found(index, {7: 1.0}, [MUM], [ALICE]) == [2]
    assert await found(index, {7: 1.0}, [MUM], spans=[(0, 1000), (1500, 3500)]) == [2]


async def test_a_rare_term_outweighs_a_common_one(reopen):
    index = await reopen()
    await index.add(POINTS)
    assert (await found(index, {7: 1.0, 9: 1.0}, [MUM]))[0] == 4


async def test_changes_outlive_the_process_and_repeat_harmlessly(reopen):
    index = await reopen()
    await index.add(POINTS)
    await index.add(POINTS)
    await index.remove([1, 99])
    await index.purge([1, 99])
    index = await reopen()
    assert await index.count() == 4
    assert await found(index, {7: 1.0}, [MUM]) == [2]


async def test_dense_vectors_may_change_size_after_a_clear(reopen):
    index = await reopen()
    await index.add([Point(1, [1.0, 0.0], [MUM], 0), Point(2, [0.0, 1.0], [MUM], 0)])
    await index.purge([1])
    assert await found(index, [0.1, 0.9], [MUM]) == [2, 1]
    assert [hit.id for hit in await index.search(Search([0.1, 0.9], [], 9, ids=[1, 7]))] == [1]
    await index.clear()
    assert await index.count() == 0
    await index.add([Point(3, [0.0, 0.0, 1.0], [MUM], 0)])
    assert await found(index, [0.0, 0.0, 1.0], [MUM]) == [3]


async def test_a_finished_shard_is_compacted_and_a_lost_one_is_missed(tmp_path):
    index = EmbeddedIndex(tmp_path, shard_ids=3)
    await index.add(POINTS[:2])
    await index.add(POINTS[2:])
    assert [path.parent.name for path in tmp_path.glob("*/compact")] == ["000000"]
    assert sorted(await found(index, {7: 1.0}, [MUM, BOSS])) == [1, 2, 3]
    shutil.rmtree(tmp_path / "000001")
    assert await index.count() == 2
    await index.close()


async def test_a_damaged_shard_is_dropped(tmp_path):
    index = EmbeddedIndex(tmp_path)
    await index.add(POINTS)
    await index.close()
    for path in tmp_path.rglob("*.json"):
        path.write_text("{")
    await index.open()
    assert await index.count() == 0
    await index.add(POINTS)
    await index.close()


async def test_a_purge_leaves_no_trace_of_a_point(tmp_path):
    def traces():
        files = [path for path in tmp_path.rglob("*") if path.is_file()]
        return any(str(BOSS).encode() in path.read_bytes() for path in files)

    index = EmbeddedIndex(tmp_path)
    await index.add(POINTS)
    await index.remove([3])
    assert traces()
    await index.purge([3])
    assert not traces()
    await index.close()
