import asyncio
import json

import pytest
from pydantic_core import to_json

from yanshi_contracts.ingest.messages import MessageArchived, Origin, SendEchoed
from yanshi_contracts.judge.turns import TurnFinished
from yanshi_contracts.outbox.endpoints import FrameHeard
from yanshi_contracts.outbox.sends import SendState
from yanshi_runtime.messaging.consumer import Consumer
from yanshi_testkit.data import samples
from yanshi_testkit.fakes.gewe import SELF_ID, callback

MESSAGES = "/accounts/main/messages"


async def test_only_what_was_sent_enters_the_archive_and_its_echo_adds_nothing(ingest, hook):
    await hook(callback("在吗"))
    sent = samples.settled(samples.finished("在的"), "在的", message="77")
    await ingest.publish(
        sent, sent, samples.settled(samples.finished(), "没发出", SendState.FAILED)
    )
    await hook(callback("在的", from_me=True, id=77))

    _, reply = await ingest.items(MESSAGES)
    assert (reply["id"], reply["sender"], reply["origin"]) == ("77", SELF_ID, "twin")


async def test_an_echo_that_beats_its_result_is_never_taken_for_the_owner(ingest, hook):
    turn = samples.finished("在的")
    await ingest.publish(turn)
    await hook(callback("在的", from_me=True, id=77))
    await ingest.publish(samples.settled(turn, "在的", message="77"))

    assert [event.origin for event in await ingest.next(MessageArchived)] == [Origin.UNSURE]
    assert [message["origin"] for message in await ingest.items(MESSAGES)] == ["twin"]


async def test_an_echo_of_an_unknown_send_is_evidence_once(ingest, hook):
    unknown = samples.settled(samples.finished("在的"), "在的", SendState.UNKNOWN)
    await ingest.publish(unknown)
    await hook(callback("在的", from_me=True, id=77))
    await hook(callback("在的", from_me=True, id=78))

    assert await ingest.next(SendEchoed) == [SendEchoed(send=unknown.send, message="77")]
    assert [message["origin"] for message in await ingest.items(MESSAGES)] == ["unsure", "owner"]


@pytest.mark.sqlite_only
@pytest.mark.parametrize("way", ["callback", "frame"])
async def test_an_echo_that_overtakes_its_turn_is_never_taken_for_the_owner(
    ingest, hook, way, monkeypatch
):
    receive = Consumer.receive

    async def turns_lag(consumer, message):
        await asyncio.sleep(0.3 if message.subject == TurnFinished.subject else 0)
        await receive(consumer, message)

    await ingest.stop()
    monkeypatch.setattr(Consumer, "receive", turns_lag)
    await ingest.start()
    turn = to_json([samples.finished("在的")])
    await ingest.bus.publish(ingest.bus.connected(), TurnFinished.subject, turn)
    echo = callback("在的", from_me=True, id=77)
    if way == "callback":
        await hook(echo)
    else:
        await ingest.publish(FrameHeard(account="main", self_id=None, frame=json.dumps(echo)))

    assert [event.origin for event in await ingest.next(MessageArchived)] == [Origin.UNSURE]
