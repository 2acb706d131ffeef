import asyncio
import importlib
from datetime import UTC, datetime
from functools import partial

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import bindparam, inspect, select, text

from yanshi_contracts.common.base import STATEFUL_SERVICES, Service
from yanshi_runtime.database.migrate import upgrade_sqlite
from yanshi_runtime.database.opening import open_databases, sqlite_path
from yanshi_runtime.database.revisions import stored_revisions
from yanshi_runtime.database.sqlite.database import sqlite_engine
from yanshi_runtime.database.tables import RuntimeRow, journal, marks
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import SetupError
from yanshi_runtime.service.moments import get_moment, set_moment
from yanshi_runtime.settings.root import Settings
from yanshi_testkit.running.harness import migrated

NOW = datetime(2027, 1, 2, 3, 4, 5, 678901, tzinfo=UTC)


@pytest.fixture
def settings(tmp_path, database_url):
    return Settings(data_dir=tmp_path, database_url=database_url)


@pytest.fixture
async def store(settings):
    await migrated(settings, Service.INGEST)
    async with open_databases(settings, [Service.INGEST]) as databases:
        yield databases[Service.INGEST]


def test_a_new_sqlite_file_is_what_the_migrations_would_have_made(tmp_path):
    def described(path):
        with sqlite_engine(path).connect() as connection:
            tables = inspect(connection)
            columns = {
                (table, column["name"], str(column["type"]), column["nullable"], column["default"])
                for table in tables.get_table_names()
                for column in tables.get_columns(table)
            }
            indexes = text("SELECT name, sql FROM sqlite_master WHERE type = 'index' AND sql > ''")
            counted = text("SELECT name FROM sqlite_master WHERE sql LIKE '%AUTOINCREMENT%'")
            return (
                columns,
                {
                    table: tables.get_pk_constraint(table)["constrained_columns"]
                    for table, *_ in columns
                },
                set(connection.execute(indexes)),
                set(connection.execute(counted)),
                stored_revisions(connection),
            )

    async def create():
        async with open_databases(Settings(data_dir=tmp_path), STATEFUL_SERVICES):
            pass

    asyncio.run(create())
    for service in STATEFUL_SERVICES:
        upgrade_sqlite(tmp_path / service, service)
        assert described(sqlite_path(tmp_path, service)) == described(tmp_path / service)


async def test_the_migrations_give_exactly_the_declared_tables(settings):
    for service in STATEFUL_SERVICES:
        await migrated(settings, service)
    async with open_databases(settings, STATEFUL_SERVICES) as databases:
        for service, database in databases.items():
            own = importlib.import_module(f"yanshi_{service}.tables").Base.metadata
            declared = [own, RuntimeRow.metadata]

            def drift(tx, declared=declared):
                return compare_metadata(MigrationContext.configure(tx.connection), declared)

            assert await database.read(drift) == []


@pytest.mark.postgres_only
async def test_replicas_that_start_together_migrate_safely(settings):
    async def start():
        async with open_databases(settings, [Service.JUDGE]) as databases:
            return await databases[Service.JUDGE].read(lambda tx: tx.count(marks))

    assert await asyncio.gather(start(), start(), start()) == [0, 0, 0]


async def test_a_database_from_a_newer_release_is_refused_untouched(settings):
    await migrated(settings, Service.JUDGE)
    from_the_future = text("INSERT INTO alembic_version VALUES ('judge_9999')")
    async with open_databases(settings, [Service.JUDGE]) as databases:
        await databases[Service.JUDGE].write(lambda tx: tx.execute(from_the_future))

    for _ in range(2):
        with pytest.raises(SetupError, match=r"newer release \(schema judge_9999\)"):
            async with open_databases(settings, [Service.JUDGE]):
                pass


async def test_a_failing_write_takes_none_of_its_neighbours_with_it(store):
    def fail(tx):
        set_moment(tx, "rolled back", NOW)
        raise KeyError

    results = await asyncio.gather(
        store.write(lambda tx: set_moment(tx, "before", NOW)),
        store.write(fail),
        store.write(lambda tx: set_moment(tx, "after", NOW)),
        return_exceptions=True,
    )

    assert [type(result) for result in results] == [type(None), KeyError, type(None)]
    stored = await store.read(lambda tx: tx.rows(select(marks)))
    assert sorted(stored) == [("after", NOW), ("before", NOW)]


async def test_a_callback_that_raises_repeats_no_write_and_skips_no_other_callback(store):
    called = []

    def work(tx):
        tx.execute(journal.insert(), {"subject": "once", "payload": b""})
        tx.after_commit(lambda: 1 / 0)
        tx.after_commit(lambda: called.append(True))

    await asyncio.gather(store.write(work), store.write(work))

    assert (await store.read(lambda tx: tx.count(journal)), called) == (2, [True, True])


@pytest.mark.sqlite_only
async def test_slow_sql_leaves_the_event_loop_and_takes_effect_once(store):
    count = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2e6) "
    slow = text(count + "SELECT count(*) FROM n")
    committed = []

    def work(tx):
        tx.execute(marks.insert(), {"name": "once", "at": NOW})
        tx.after_commit(lambda: committed.append(True))
        return tx.scalar(slow)

    writing = asyncio.create_task(store.write(work))
    await asyncio.sleep(0.001)
    assert await store.read(lambda tx: get_moment(tx, "once")) is None
    assert (await writing, committed) == (2_000_000, [True])
    assert await store.read(lambda tx: tx.scalar(slow)) == 2_000_000


@pytest.mark.sqlite_only
async def test_a_write_waits_for_another_process_off_the_event_loop(store, settings):
    with sqlite_engine(sqlite_path(settings.data_dir, Service.INGEST)).connect() as other:
        other.exec_driver_sql("BEGIN IMMEDIATE")
        writing = asyncio.create_task(store.write(lambda tx: set_moment(tx, "waited", NOW)))
        await asyncio.sleep(0.05)
        assert not writing.done()
    await writing

    assert await store.read(lambda tx: get_moment(tx, "waited")) == NOW


@pytest.mark.postgres_only
async def test_a_write_that_waits_for_another_replica_holds_up_no_other(store):
    committed = []

    def locked(tx):
        tx.execute(marks.insert(), {"name": "once", "at": NOW})
        tx.after_commit(lambda: committed.append(True))
        tx.lock(["a chat"])

    async with store._engine.begin() as other:
        await other.run_sync(lambda connection: Tx(connection).lock(["a chat"]))
        waiting = asyncio.create_task(store.write(locked))
        for name in ("beside", "after"):
            await store.write(lambda tx, name=name: set_moment(tx, name, NOW))
        assert not waiting.done()
    await waiting

    assert committed == [True]
    assert await store.read(lambda tx: tx.count(marks)) == 3


@pytest.mark.sqlite_only
async def test_sqlite_syncs_every_commit(store):
    def pragmas(tx):
        return [
            tx.scalar(text(f"PRAGMA {n}")) for n in ("journal_mode", "synchronous", "secure_delete")
        ]

    assert await store.write(pragmas) == ["wal", 2, 1]


@pytest.mark.sqlite_only
async def test_the_log_is_moved_to_the_file_in_a_lull(store, settings, monkeypatch):
    monkeypatch.setattr("yanshi_runtime.database.sqlite.database._COMMITS_TO_A_CHECKPOINT", 3)
    path = sqlite_path(settings.data_dir, Service.INGEST)
    for letter in "ab":
        before = path.stat().st_size
        for number in range(3):
            await store.write(partial(set_moment, name=f"{number}{letter * 10_000}", at=NOW))
        await store._checkpoint
        assert path.stat().st_size > before + 30_000


async def test_a_statement_gives_the_same_rows_on_its_first_run_and_after(store):
    names = ["引号'\"", "1", "\\", "null"]
    among = select(marks, (marks.c.at >= bindparam("since")).label("late")).where(
        marks.c.name.in_(bindparam("names")), marks.c.at.in_([NOW]), marks.c.name.not_in(["\\"])
    )
    for name in names:
        await store.write(lambda tx, name=name: set_moment(tx, name, NOW))

    for asked, expected in [(names, 3), (names, 3), ([], 0), (["1", "other"], 1)]:
        rows = await store.read(lambda tx, asked=asked: tx.rows(among, names=asked, since=NOW))
        assert len(rows) == expected
        assert all(row.name in asked and row.at == NOW and row.late is True for row in rows)


@pytest.mark.sqlite_only
async def test_an_unsynced_commit_is_followed_by_one_that_waits_for_the_disk(store, monkeypatch):
    commits, finish = [], store._finish

    async def record_commit():
        [(level,)] = store._writer.driver.execute("PRAGMA synchronous")
        commits.append({1: "unsynced", 2: "synced"}[level])
        await finish()

    def announce(tx):
        tx.require_sync()
        set_moment(tx, "announced", NOW)

    monkeypatch.setattr(store, "_finish", record_commit)
    await store.write_unsynced(lambda tx: set_moment(tx, "heard", NOW))
    assert commits == ["unsynced"]

    await store.synced()
    await store.synced()
    assert commits == ["unsynced", "synced"]

    await store.write_unsynced(lambda tx: set_moment(tx, "heard again", NOW))
    await store.write_unsynced(announce)
    await store.synced()
    assert commits == ["unsynced", "synced", "unsynced", "synced"]
