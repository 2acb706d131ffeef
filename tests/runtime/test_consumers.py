"""What a consumer does with events that fail, seen through the judge."""

import asyncio
from types import SimpleNamespace

import pytest
from nats.aio.msg import Msg
from pydantic_core import to_json

from yanshi_contracts.common.base import Service
from yanshi_contracts.common.erasure import WordsWithdrawn
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.messaging.consumer import Consumer
from yanshi_runtime.service.tasks import cancel_all
from yanshi_testkit.running.harness import Alone
from yanshi_testkit.waiting import eventually


def erased(person):
    return WordsWithdrawn(account="main", person=person, at=Clock().now())


@pytest.fixture
async def judge(world):
    async with Alone(Service.JUDGE, world) as service:
        yield service


async def test_an_erasure_that_fails_is_retried_and_holds_up_no_other(judge, monkeypatch):
    broken, buried = {"wxid_a"}, set()
    execute = Tx.execute

    def fail_to_bury(tx, statement, values=None):
        if values and getattr(getattr(statement, "table", None), "name", "") == "tombstones":
            people = {row["person"] for row in values}
            if people & broken:
                raise KeyError
            tx.after_commit(lambda: buried.update(people))
        return execute(tx, statement, values)

    async def violations():
        return (await judge.get("/backlog"))["violations"]

    monkeypatch.setattr(Tx, "execute", fail_to_bury)
    erasing = asyncio.create_task(judge.publish(erased("wxid_a"), erased("wxid_b")))
    await eventually(lambda: buried)
    assert await violations() == [
        f"judge: 1 failing and being retried from {WordsWithdrawn.subject}: KeyError"
    ]

    async def only_it_is_left():
        return (await judge.get("/backlog"))["backlog"] == 1

    await eventually(only_it_is_left)
    assert (buried, erasing.done()) == ({"wxid_b"}, False)

    broken.clear()
    await erasing
    assert (buried, await violations()) == ({"wxid_a", "wxid_b"}, [])


def consumer_of(handle, synced):
    failed = SimpleNamespace(never_set_aside=False)
    options = {"linger_s": 0, "gathers_floods": False, "synced": synced}
    return Consumer(Service.JUDGE, WordsWithdrawn, handle, failed, **options)


async def test_a_batch_is_acknowledged_only_once_it_is_on_disk():
    handled, acknowledged, on_disk = [], [], asyncio.Event()

    async def handle(events):
        handled.extend(events)

    async def acknowledge(reply):
        acknowledged.append(reply)

    consumer = consumer_of(handle, synced=on_disk.wait)
    running = asyncio.create_task(consumer.run())
    for seq in (1, 2):
        reply = f"$JS.ACK.YANSHI.judge.1.{seq}.{seq}.1798900000000000000.0"
        client = SimpleNamespace(publish=acknowledge)
        await consumer.receive(Msg(client, reply=reply, data=to_json([erased(f"wxid_{seq}")])))
        await eventually(lambda seq=seq: len(handled) == seq)
    assert acknowledged == []

    on_disk.set()
    await eventually(lambda: len(acknowledged) == 2)
    await cancel_all([running])


async def test_messages_stored_in_one_tick_of_the_clock_are_all_handled():
    handled = []

    async def handle(events):
        handled.extend(event.person for event in events)

    client = SimpleNamespace(publish=lambda *_: asyncio.sleep(0))
    consumer = consumer_of(handle, synced=lambda: asyncio.sleep(0))
    for seq in (1, 2, 2):
        reply = f"$JS.ACK.YANSHI.judge.1.{seq}.{seq}.1798900000000000000.0"
        await consumer.receive(Msg(client, reply=reply, data=to_json([erased(f"wxid_{seq}")])))
    running = asyncio.create_task(consumer.run())
    await eventually(lambda: handled)
    await cancel_all([running])

    assert handled == ["wxid_1", "wxid_2"]
