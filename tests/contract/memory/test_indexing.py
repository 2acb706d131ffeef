import asyncio
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import create_engine

from yanshi_contracts.common.base import Service
from yanshi_contracts.memory.recall import Recall
from yanshi_memory import tables
from yanshi_memory.index.base import Search
from yanshi_memory.index.qdrant_edge import EmbeddedIndex
from yanshi_memory.index.store import WORDS
from yanshi_memory.index.sync_sparse import Indexer
from yanshi_memory.items import store as items
from yanshi_memory.recall import example_store
from yanshi_memory.recall import store as candidates
from yanshi_memory.recall.terms import query_vector
from yanshi_runtime.database.opening import open_databases, sqlite_path
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.service.tasks import cancel_all
from yanshi_testkit.data.samples import message
from yanshi_testkit.fakes.gewe import FRIEND, GROUP
from yanshi_testkit.waiting import eventually


def old(text, days, **fields):
    return message(text, at=datetime.now(UTC) - timedelta(days=days), **fields)


@pytest.mark.sqlite_only
async def test_words_with_function_characters_and_search_words_find_their_lines(memory):
    crowd = [old(f"完成{n}", n) for n in range(1, 101)]
    wanted = ["下个月打算带爸妈去成都玩几天", "我太太是护士", "我對花生過敏"]
    await memory.hear(*crowd, *(old(text, 200 + n) for n, text in enumerate(wanted)))

    for query, text in zip(("成都", "太太", "过敏"), wanted, strict=True):
        assert (await memory.texts(query))[0] == text
    asked = {"chat": FRIEND, "q": "老婆的职业"}
    assert await memory.items("/accounts/main/recall", **asked) == []
    found = await memory.items("/accounts/main/recall", **asked, search="太太 妻子 护士")
    assert [item["text"] for item in found] == ["我太太是护士"]
    too_long = await memory.api.get("/accounts/main/recall", params=asked | {"search": "词" * 1001})
    assert too_long.status_code == 422


@pytest.mark.sqlite_only
async def test_an_index_of_other_terms_is_written_over_while_it_answers(build, monkeypatch):
    def without_wives(folded):
        return [character for character in folded if character != "太"]

    secret = old("暗号芝麻", 3, chat=GROUP, sender="wxid_gone")
    with monkeypatch.context() as earlier:
        earlier.setattr("yanshi_memory.recall.terms.terms", without_wives)
        async with build() as memory:
            await memory.hear(old("太太", 1), old("我太太是护士", 2), secret)
    with closing(sqlite3.connect(sqlite_path(memory.settings.data_dir, Service.MEMORY))) as stored:
        stored.executescript("UPDATE indexes SET model = ''")

    may_go_on, vectors = asyncio.Event(), Indexer._vectors

    async def held_up(self, rows):
        await may_go_on.wait()
        return await vectors(self, rows)

    monkeypatch.setattr(Indexer, "_vectors", held_up)
    async with build() as memory:
        assert await eventually(lambda: memory.texts("护士")) == ["我太太是护士"]
        assert (await memory.recall("护士")).partial
        assert await memory.texts("芝麻", GROUP) == [secret.text]
        erasing = asyncio.create_task(memory.erase("wxid_gone"))

        async def is_gone():
            return not await memory.texts("芝麻", GROUP)

        await eventually(is_gone)
        may_go_on.set()
        await erasing
        await memory.settled()
        assert set(await memory.texts("太太")) == {"太太", "我太太是护士"}
        assert not (await memory.recall("太太")).partial

    index = EmbeddedIndex(memory.settings.data_dir / "index" / "words")
    await index.open()
    assert await index.search(Search(query_vector({"芝": 1, "芝麻": 1}), [], 9)) == []
    assert await index.count() == 2
    await index.close()


@pytest.mark.postgres_only
async def test_two_replicas_index_each_item_once(build, tmp_path):
    async with build() as memory:
        settings = memory.settings
    taken = []

    class Paying(Indexer):
        async def _vectors(self, rows):
            taken.extend(row.text for row in rows)
            await asyncio.sleep(0.2)
            return await super()._vectors(rows)

    index, said = EmbeddedIndex(tmp_path / "shared"), [message(f"火锅{n}") for n in range(3)]
    async with open_databases(settings, [Service.MEMORY]) as databases:
        shared = databases[Service.MEMORY]
        await shared.write(lambda tx: items.add_messages(tx, said, embed=False))
        replicas = [Paying(shared, index, WORDS) for _ in range(2)]
        running = [asyncio.create_task(replica.run()) for replica in replicas]
        await asyncio.gather(*(replica.caught_up(at_most_s=20) for replica in replicas))
        await cancel_all(running)
    await index.close()
    assert taken == [each.text for each in said]


def test_neighbours_cost_the_same_however_many_lines_share_a_time():
    def steps(count):
        engine, taken = create_engine("sqlite://"), []
        tables.Base.metadata.create_all(engine)
        with engine.connect() as connection:
            tx, at, middle = Tx(connection), datetime.now(UTC), count // 2
            said = [message(str(n), at=at, origin="owner") for n in range(count)]
            tx.insert_new(tables.items, [items._row(each, False) for each in said])
            connection.connection.set_progress_handler(lambda: taken.append(1), 10)
            [found] = candidates.by_id(tx, [middle])
            example_store.find(tx, Recall(account="main", chat=FRIEND, query="", k=1), [found], [])
        engine.dispose()
        assert (found.before, found.after) == (middle - 1, middle + 1)
        return len(taken)

    assert steps(2000) <= steps(20) + 5
