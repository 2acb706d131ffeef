"""The journal, seen through ingest: NATS may lose anything, and a consumer may be away."""

import pytest

from yanshi_contracts.common.base import Service
from yanshi_contracts.ingest.messages import MessageArchived
from yanshi_runtime.messaging.bus import STREAM
from yanshi_runtime.messaging.journal import published
from yanshi_testkit.fakes.gewe import callback
from yanshi_testkit.running.harness import Alone
from yanshi_testkit.running.product import HOOK_PATH
from yanshi_testkit.waiting import eventually


@pytest.fixture
async def ingest(world):
    async with Alone(Service.INGEST, world) as service:
        yield service


async def backlog(ingest):
    return (await ingest.get("/backlog"))["backlog"]


async def test_what_nats_lost_is_published_again(ingest, nats):
    ingest.down = {Service.JUDGE, Service.MEMORY}
    await ingest.http.post(HOOK_PATH, json=callback("别丢了"))
    await nats[1].kill()
    assert await backlog(ingest) >= 1

    ingest.down = set()
    nats[1].start()
    await ingest.settled()
    assert [event.text for event in ingest.heard(MessageArchived)] == ["别丢了"]


@pytest.mark.sqlite_only
async def test_a_stream_that_is_deleted_under_a_live_connection_loses_nothing(ingest):
    ingest.down = {Service.JUDGE, Service.MEMORY}
    await ingest.http.post(HOOK_PATH, json=callback("别丢了"))
    await ingest.bus.wipe()
    ingest.down = set()

    await ingest.settled()
    assert [event.text for event in ingest.heard(MessageArchived)] == ["别丢了"]


@pytest.mark.sqlite_only
async def test_a_consumer_that_is_away_holds_up_no_other_and_keeps_its_rows(ingest):
    ingest.down = {Service.MEMORY}
    for number in range(250):  # About 6 MB, which is more than may be unread at once.
        await ingest.http.post(HOOK_PATH, json=callback(f"{number}" + "长" * 8000))

    await ingest.next(MessageArchived, 250)
    # The journal may also hold a request for the sender's name.
    assert await backlog(ingest) >= 250


@pytest.mark.postgres_only
async def test_a_backlog_is_not_copied_by_a_replica_or_a_restart(ingest):
    async def stored():
        jetstream = ingest.bus.connected().jetstream
        info = await jetstream.stream_info(STREAM, subjects_filter=MessageArchived.subject)
        return sum((info.state.subjects or {}).values())

    publishes = published.labels(MessageArchived.subject)._value
    before, ingest.down = publishes.get(), {Service.MEMORY}
    await ingest.http.post(HOOK_PATH, json=callback("只要一份"))
    await eventually(lambda: publishes.get() == before + 1)
    await ingest.stop()
    await ingest.start()
    await eventually(lambda: publishes.get() >= before + 2)
    assert await stored() == 1


@pytest.mark.sqlite_only
async def test_a_key_that_nats_has_seen_drops_nothing_that_the_stream_lacks(ingest):
    bus, subject = ingest.bus, MessageArchived.subject
    ingest.down = {Service.JUDGE, Service.MEMORY}
    first, again, other = [
        await bus.publish(bus.connected(), subject, payload, key="7")
        for payload in (b"[]", b"[]", b"[ ]")
    ]
    assert first == again < other

    await bus.connected().jetstream.delete_msg(STREAM, first)
    assert await bus.publish(bus.connected(), subject, b"[]", key="7") > other
