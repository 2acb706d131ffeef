from datetime import UTC, datetime, timedelta

from yanshi_contracts.ingest.messages import MessageArchived, Origin
from yanshi_contracts.judge.turns import TurnFinished, TurnGranted
from yanshi_contracts.outbox.sends import SendState
from yanshi_testkit.data.samples import message, settled
from yanshi_testkit.fakes.gewe import FRIEND, GROUP


async def test_a_burst_is_one_window_however_often_it_is_delivered(judge):
    await judge.set_chat(FRIEND, quiet_ms=60_000, max_wait_ms=120_000)
    burst = [message(f"第 {n} 句") for n in range(5)]
    for each in (*burst, *burst):
        await judge.publish(each)
    assert await judge.items("/accounts/main/runs") == []

    judge.clock.advance(seconds=61)
    [turn] = await judge.next(TurnGranted)
    await judge.publish(*burst)
    await judge.publish(settled(turn, "好"))
    await judge.settled()

    [run] = await judge.runs()
    assert run["messages"] == [each.id for each in burst]
    assert [line.text for line in turn.snapshot.window] == [each.text for each in burst]


async def test_an_open_window_outlives_a_restart(judge):
    await judge.set_chat(FRIEND, quiet_ms=60_000, max_wait_ms=60_000)
    await judge.publish(message())
    await judge.stop()
    judge.clock.advance(seconds=61)
    await judge.start()

    assert len(await judge.next(TurnGranted)) == 1


async def test_a_chat_has_one_turn_at_a_time_and_the_next_sees_what_was_said(judge):
    await judge.publish(message("第一句"))
    [first] = await judge.next(TurnGranted)
    await judge.publish(message("第二句"), message("别处", chat="wxid_bo"))
    _, elsewhere = await judge.next(TurnGranted, 2)
    assert elsewhere.chat == "wxid_bo"
    assert len(await judge.items("/accounts/main/runs", chat=FRIEND)) == 1

    await judge.publish(settled(first, "也许说了", SendState.UNKNOWN))

    second = (await judge.next(TurnGranted, 3))[2].snapshot
    assert [(line.text, line.origin) for line in second.context] == [
        ("第一句", Origin.OTHER),
        ("也许说了", Origin.UNSURE),
    ]
    assert [line.text for line in second.window] == ["第二句"]


async def test_a_turn_ends_without_a_reply_or_expires_and_frees_its_chat(judge):
    await judge.publish(message())
    [turn] = await judge.next(TurnGranted)
    await judge.publish(TurnFinished(**vars(turn), outcome="drafted"))
    await judge.publish(message())
    await judge.next(TurnGranted, 2)

    judge.clock.advance(minutes=5, seconds=1)
    await judge.settled()

    assert [run["outcome"] for run in await judge.runs()] == ["drafted", "expired"]


async def test_nothing_answers_itself_an_official_account_or_the_past(judge, model):
    await judge.set_chat("*", speak="judged")
    await judge.publish(
        message("自己说的", from_me=True, origin=Origin.OWNER),
        message("广告", chat="gh_0123", automated=True),
        message("旧的", at=datetime.now(UTC) - timedelta(minutes=6)),
    )
    await judge.settled()

    assert sorted(run["guard"] for run in await judge.runs(2)) == ["automated", "stale"]
    assert judge.heard(TurnGranted) == [] and model.requests == []

    late, fresh = message("旧的", at=datetime.now(UTC) - timedelta(minutes=6)), message("新的")
    await judge.publish(*(each.model_copy(update={"chat": "wxid_bo"}) for each in (late, fresh)))
    [turn] = await judge.next(TurnGranted)
    assert [line.text for line in turn.snapshot.window] == ["新的"]


async def test_each_message_in_a_switched_on_chat_is_in_one_run(judge, model):
    await judge.set_chat("off@chatroom", mode="off")
    await judge.set_chat("listen@chatroom", mode="listen")
    said = [message(chat=chat) for chat in (GROUP, GROUP, "listen@chatroom", "off@chatroom")]
    await judge.publish(*said)

    runs = {run["guard"]: run["messages"] for run in await judge.runs(2)}
    assert runs == {"not_addressed": [said[0].id, said[1].id], "mode": [said[2].id]}
    coverage = await judge.items("/accounts/main/coverage")
    assert [each["needs_cover"] for each in coverage] == [True, True, True, False]
    assert model.requests == []


async def test_an_event_that_can_never_be_handled_is_set_aside_and_blocks_nothing(judge):
    good = message("好的").model_dump_json()
    await judge.publish_raw(MessageArchived, f'[{{"id": 1, "text": "坏的"}}, {good}]'.encode())
    await judge.publish_raw(MessageArchived, b"\xff\x00 not JSON")

    [turn] = await judge.next(TurnGranted)
    violations = (await judge.get("/backlog"))["violations"]
    assert turn.snapshot.window[0].text == "好的"
    assert len(violations) == 2 and all("set aside" in each for each in violations)
    assert "坏的" not in str(violations)
