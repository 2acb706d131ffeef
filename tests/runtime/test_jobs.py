"""Leases and fences, on the responder's table."""

import asyncio
from contextlib import AsyncExitStack

import pytest
from sqlalchemy import Column, Integer, MetaData, Table, select, text, update

from yanshi_contracts.common.base import Service
from yanshi_responder.tables import turns
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.jobs import Jobs
from yanshi_runtime.database.opening import open_databases
from yanshi_runtime.database.tables import set_aside
from yanshi_runtime.service.tasks import cancel_all
from yanshi_runtime.settings.root import Settings
from yanshi_testkit.running.harness import migrated
from yanshi_testkit.waiting import eventually


class Worker:
    def __init__(self, database, limit):
        self.database = database
        self.jobs = Jobs(database, Clock(), turns, limit=limit)
        self.claimed = []
        self.go_on = asyncio.Event()
        self.task = asyncio.create_task(self.jobs.run(self._work, self._abandon))

    async def _work(self, job):
        self.claimed.append(job)
        await self.go_on.wait()
        assert job.id != "poison"
        await self.finish(job, "done")

    def _abandon(self, tx, job, error):
        self.jobs.release(tx, job, draft=[error])

    async def finish(self, job, draft):
        return await self.database.write(lambda tx: self.jobs.release(tx, job, draft=[draft]))

    async def add(self, *ids):
        now = Clock().now()
        rows = [
            {"id": id, "account": "main", "chat": "", "opened_at": now, "due_at": now} for id in ids
        ]
        await self.database.write(lambda tx: (tx.insert_new(turns, rows), self.jobs.wake(tx)))

    async def drafts(self):
        return dict(await self.database.read(lambda tx: tx.rows(select(turns.c.id, turns.c.draft))))


@pytest.fixture
async def new_worker(tmp_path, database_url):
    settings = Settings(data_dir=tmp_path, database_url=database_url)
    await migrated(settings, Service.RESPONDER)
    async with AsyncExitStack() as stack:

        async def start(limit=100):
            opened = await stack.enter_async_context(open_databases(settings, [Service.RESPONDER]))
            worker = Worker(opened[Service.RESPONDER], limit)
            stack.push_async_callback(cancel_all, [worker.task])
            stack.push_async_callback(worker.jobs.stop, grace_s=0)
            return worker

        yield start


async def test_a_worker_that_lost_its_lease_changes_nothing(new_worker):
    worker = await new_worker()
    await worker.add("job")
    await eventually(lambda: worker.claimed)
    await worker.database.write(
        lambda tx: (tx.execute(update(turns).values(lease_until_ms=0)), worker.jobs.wake(tx))
    )
    await eventually(lambda: len(worker.claimed) == 2)
    stale, current = worker.claimed

    assert not await worker.finish(stale, "too late")
    assert await worker.finish(current, "in time")
    assert not await worker.finish(stale, "too late")
    assert await worker.drafts() == {"job": ["in time"]}


async def test_work_is_bounded_and_a_job_with_a_bug_is_set_aside(new_worker):
    worker = await new_worker(limit=2)
    await worker.add("a", "b", "c", "poison")
    await eventually(lambda: len(worker.claimed) == 2)
    worker.go_on.set()

    async def all_ended():
        return all((await worker.drafts()).values())

    await eventually(all_ended)
    assert (await worker.drafts())["poison"] == ["AssertionError"]
    assert await worker.database.read(lambda tx: tx.count(set_aside)) == 1


@pytest.mark.postgres_only
async def test_a_broken_job_with_a_numeric_id_is_set_aside(new_worker):
    database = (await new_worker()).database
    numbered = Table(
        "numbered",
        MetaData(),
        Column("id", Integer, primary_key=True),
        *(Column(name, turns.c[name].type) for name in ("due_at", "lease_until_ms", "fence")),
    )
    row = {"id": 7, "due_at": Clock().now(), "lease_until_ms": 0, "fence": 0}
    await database.write(
        lambda tx: (numbered.create(tx.connection), tx.insert_new(numbered, [row]))
    )
    jobs = Jobs(database, Clock(), numbered, limit=1)

    async def work(job):
        raise KeyError

    running = asyncio.create_task(jobs.run(work, lambda tx, job, _: jobs.release(tx, job)))
    await eventually(lambda: database.read(lambda tx: tx.count(set_aside)))
    await cancel_all([running])
    assert await database.read(lambda tx: tx.scalar(select(set_aside.c.payload))) == "7"


@pytest.mark.postgres_only
async def test_replicas_share_jobs_and_none_is_claimed_twice(new_worker):
    workers = [await new_worker(limit=10) for _ in range(3)]
    await workers[0].add(*map(str, range(30)))

    await eventually(lambda: all(len(worker.claimed) == 10 for worker in workers))
    assert len({job.id for worker in workers for job in worker.claimed}) == 30


@pytest.mark.postgres_only
async def test_a_worker_frozen_inside_a_transaction_does_not_block_a_takeover(new_worker):
    frozen = await new_worker()
    await frozen.add("job")
    await eventually(lambda: frozen.claimed)
    await cancel_all([frozen.task])
    connection = await frozen.database._engine.connect()
    await connection.execute(text("SELECT * FROM turns FOR UPDATE"))

    heir = await new_worker()
    await eventually(lambda: heir.claimed)
    await connection.invalidate()
    assert not await frozen.finish(frozen.claimed[0], "too late")


async def test_a_lease_given_before_the_clock_stepped_back_holds_nothing(new_worker):
    worker = await new_worker()
    await worker.add("job")
    await eventually(lambda: worker.claimed)
    an_hour_ahead = update(turns).values(lease_until_ms=turns.c.lease_until_ms + 3_600_000)
    await worker.database.write(lambda tx: (tx.execute(an_hour_ahead), worker.jobs.wake(tx)))
    await eventually(lambda: len(worker.claimed) == 2)
