"""One suite for both indexes. The server is a fake that holds each request to Qdrant's schema."""

import asyncio
import shutil

import pytest
from qdrant_client import models
from qdrant_client.http.exceptions import UnexpectedResponse

from yanshi_cli.doctor.index import check
from yanshi_memory.index.base import Point, Search
from yanshi_memory.index.qdrant_edge import EmbeddedIndex
from yanshi_memory.index.qdrant_server import ServerIndex, connect
from yanshi_runtime.errors import Outage
from yanshi_runtime.http.ports import free_port
from yanshi_runtime.settings.root import Settings
from yanshi_testkit.fakes.qdrant import FakeQdrant

MUM, BOSS, ALICE = 2**62 + 1, 2**62 + 2, 3
POINTS = [
    Point(1, {7: 1.0}, [MUM], 1000),
    Point(2, {7: 0.5, 8: 0.5}, [MUM, ALICE], 2000),
    Point(3, {7: 1.0}, [BOSS], 3000),
    Point(4, {9: 1.0}, [MUM], 4000),
    Point(5, {}, [MUM], 5000),
]


@pytest.fixture
async def qdrant():
    async with FakeQdrant() as server:
        yield server


@pytest.fixture(params=["embedded", "server"])
async def reopen(request, tmp_path, qdrant):
    opened = []

    async def reopen():
        if opened:
            await opened.pop().close()
        if request.param == "embedded":
            opened.append(EmbeddedIndex(tmp_path / "index"))
        else:
            opened.append(ServerIndex(connect(qdrant.url, None), "words"))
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


async def test_a_search_lets_other_work_and_a_timeout_in_between_shards(tmp_path):
    index = EmbeddedIndex(tmp_path, shard_ids=3)
    await index.add(POINTS)
    with pytest.raises(TimeoutError):
        async with asyncio.timeout(0):
            await found(index, {7: 1.0}, [MUM])
    assert (await asyncio.gather(found(index, {7: 1.0}, [MUM]), index.close()))[0] == []


async def test_a_collection_that_was_half_made_is_finished_and_vacuums_soon(qdrant):
    index = ServerIndex(connect(qdrant.url, None), "words")
    qdrant.failing = {"PUT /index"}
    with pytest.raises(UnexpectedResponse):
        await index.add(POINTS)
    qdrant.failing = set()
    await index.add(POINTS)
    await index.close()

    sent = qdrant.bodies
    assert [b.field_name for b in sent if isinstance(b, models.CreateFieldIndex)] == ["s", "t"]
    vacuum = next(b.optimizers_config for b in sent if isinstance(b, models.UpdateCollection))
    assert (vacuum.deleted_threshold, vacuum.vacuum_min_vector_number) == (0, 100)


async def test_a_batch_too_large_for_one_request_is_split(qdrant, monkeypatch):
    monkeypatch.setattr("yanshi_memory.index.qdrant_server.VALUES_A_REQUEST", 400)
    qdrant.max_body_bytes = 32_000
    index = ServerIndex(connect(qdrant.url, None), "words")
    await index.add([Point(id, dict.fromkeys(range(150), 1 / 3), [MUM], 0) for id in range(21)])
    assert await index.count() == 21
    await index.close()


@pytest.mark.parametrize(
    ("url", "called"),
    [
        ("https://qdrant.example", "https://qdrant.example:443"),
        ("https://qdrant.example:6333", "https://qdrant.example:6333"),
        ("http://qdrant.example", "http://qdrant.example:6333"),
    ],
)
def test_an_address_without_a_port_gets_the_usual_one(url, called):
    assert connect(url, None)._client.rest_uri == called


@pytest.mark.filterwarnings("ignore:Api key is used with an insecure connection")
async def test_the_doctor_names_the_setting_that_is_wrong():
    async def finding(url, key):
        [(level, _, words)] = await check(Settings(qdrant_url=url, qdrant_api_key=key))
        return level, words.split()[-1]

    async with FakeQdrant("right") as qdrant:
        assert await finding(qdrant.url, "right") == ("ok", "answers.")
        assert await finding(qdrant.url, "wrong") == ("FAIL", "qdrant_api_key.")
        assert await finding(f"{qdrant.url}/else", "right") == ("FAIL", "qdrant_url.")
    assert await finding(f"http://127.0.0.1:{free_port()}", None) == ("FAIL", "qdrant_url.")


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


async def test_a_full_disk_leaves_the_embedded_index_untouched_until_there_is_room(
    tmp_path, monkeypatch
):
    index, wanted = EmbeddedIndex(tmp_path / "index"), Search({9: 1.0}, [[MUM]], limit=5)
    await index.add(POINTS[:2])
    full = shutil.disk_usage(tmp_path)._replace(free=600_000)

    with monkeypatch.context() as patched:
        patched.setattr(shutil, "disk_usage", lambda _: full)
        changes = (index.add(POINTS[2:4]), index.remove([1]), index.purge([1]))
        for call in (*changes, index.search(wanted), index.open()):
            with pytest.raises(Outage, match="0 MiB left"):
                await call

    await index.open()
    assert await index.count() == 2
    await index.add(POINTS[2:4])
    assert [hit.id for hit in await index.search(wanted)] == [4]
    await index.close()
