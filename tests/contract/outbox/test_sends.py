import asyncio
from itertools import pairwise

import pytest

from yanshi_contracts.common.base import Service
from yanshi_contracts.common.erasure import WordsWithdrawn
from yanshi_contracts.ingest.messages import SendEchoed
from yanshi_contracts.judge.turns import Permission
from yanshi_contracts.outbox.sends import SendSettled
from yanshi_runtime.database.opening import sqlite_path
from yanshi_runtime.database.sqlite.database import sqlite_engine
from yanshi_testkit.fakes.endpoint import Fault
from yanshi_testkit.fakes.gewe import APP_ID, DOUBTS, GROUP
from yanshi_testkit.waiting import eventually

short_timeout = pytest.mark.parametrize("account", [{"send_timeout_s": 1}])


@pytest.fixture
def answer_sends(outbox, gewe, monkeypatch):
    """GeWe takes each send at once, but answers none until this is called."""
    may_answer, take = asyncio.Event(), gewe.take

    async def held(answer):
        await may_answer.wait()
        return answer

    monkeypatch.setattr(gewe, "take", lambda *sent, **more: held(take(*sent, **more)))
    return may_answer.set


async def test_a_reply_goes_to_the_chat_of_its_window_once_and_in_order(outbox, gewe):
    turn = outbox.real.finished("一", "发给 wxid_bo", "三", chat=GROUP)
    await outbox.publish(turn, turn)
    events = await outbox.next(SendSettled, 3)
    await outbox.publish(turn)
    await outbox.settled()

    assert [(s.app_id, s.chat, s.text) for s in gewe.sent] == [
        (APP_ID, GROUP, t) for t in ("一", "发给 wxid_bo", "三")
    ]
    assert [event.message for event in events] == [sent.id for sent in gewe.sent]
    assert [event.outcome for event in events] == [None, None, "sent"]


async def test_the_judge_is_asked_again_before_each_bubble(outbox, gewe):
    gewe.on_sent = lambda _: setattr(outbox, "permission", Permission(refusal="switched off"))
    await outbox.publish(outbox.real.finished("一", "二", "三"))
    await outbox.settled()

    assert gewe.texts() == ["一"]
    assert await outbox.states() == ["sent", "failed", "failed"]


@pytest.mark.sqlite_only
async def test_without_the_judges_answer_a_send_stays_pending(outbox, gewe):
    outbox.permission = None
    await outbox.publish(outbox.real.finished("一"))
    await eventually(lambda: outbox.asked >= 2)
    assert (await outbox.states(), gewe.sent) == (["pending"], [])

    outbox.permission = Permission()
    await outbox.settled()
    assert gewe.texts() == ["一"]


@short_timeout
async def test_a_result_without_proof_is_unknown_and_is_never_sent_again(outbox, gewe):
    turns = [outbox.real.finished(fault, "后一句") for fault in DOUBTS]
    for fault, turn in zip(DOUBTS, turns, strict=True):
        gewe.misbehave(fault)
        await outbox.publish(turn)
        await outbox.settled()
    await outbox.stop()
    await outbox.start()
    await outbox.publish(*turns)
    await outbox.settled()

    assert gewe.texts() == list(DOUBTS)
    assert await outbox.states() == ["unknown", "failed"] * len(DOUBTS)


@pytest.mark.sqlite_only
async def test_a_send_whose_worker_died_in_flight_is_unknown(outbox, gewe):
    gewe.misbehave(Fault.HANG)
    await outbox.publish(outbox.real.finished("一"))
    await eventually(lambda: gewe.sent)
    with sqlite_engine(sqlite_path(outbox.settings.data_dir, Service.OUTBOX)).begin() as database:
        database.exec_driver_sql("UPDATE sends SET fence = fence + 1, lease_until_ms = 0")
    outbox.clock.advance(seconds=6)
    await outbox.settled()

    assert (await outbox.states(), gewe.texts()) == (["unknown"], ["一"])
    await gewe.stop_listening()


async def test_what_provably_never_left_is_tried_again_or_failed(outbox, gewe):
    for fault in (Fault.OFFLINE, Fault.RATE_LIMITED, Fault.BAD_TOKEN, Fault.UNAUTHORIZED):
        gewe.misbehave(fault)
        await outbox.publish(outbox.real.finished(fault))
        await outbox.settled()
        outbox.clock.advance(seconds=1)

    assert gewe.texts() == ["offline", "rate_limited"]
    assert await outbox.states() == ["sent", "sent", "failed", "failed"]


async def test_a_refused_connection_is_tried_until_the_turn_expires(outbox, gewe):
    await gewe.stop_listening()
    await outbox.publish(outbox.real.finished("一"))
    await eventually(lambda: outbox.asked >= 2)
    outbox.clock.advance(minutes=6)
    await outbox.settled()

    [send] = await outbox.sends()
    assert send["state"] == "failed" and "could not be reached" in send["reason"]


@short_timeout
async def test_a_late_answer_and_an_echo_are_evidence_and_change_nothing(outbox, gewe):
    gewe.late_s = 1.3
    gewe.misbehave(Fault.LATE)
    await outbox.publish(outbox.real.finished("一"))
    [unknown] = await outbox.next(SendSettled)
    await outbox.publish(SendEchoed(send=unknown.send, message="77"))

    async def with_both():
        return [send for send in await outbox.sends() if len(send["evidence"]) == 2]

    [send] = await eventually(with_both)
    assert send["state"] == "unknown"
    assert gewe.sent[0].id in str(send["evidence"]) and "77" in str(send["evidence"])


async def test_sending_is_on_disk_first_and_a_planned_stop_waits_for_it(outbox, gewe, answer_sends):
    await outbox.publish(outbox.real.finished("一"))
    await eventually(lambda: gewe.sent)
    assert await outbox.states() == ["sending"]

    asyncio.get_running_loop().call_later(0.3, answer_sends)
    await outbox.stop()
    await outbox.start()
    assert await outbox.states() == ["sent"]


@pytest.mark.sqlite_only
async def test_a_backlog_is_in_flight_only_a_part_at_a_time(outbox, gewe, answer_sends):
    await outbox.publish(*(outbox.real.finished(str(n), chat=f"wxid_{n}") for n in range(60)))
    await eventually(lambda: len(gewe.sent) >= 32)
    answer_sends()
    await outbox.settled()

    sends = await outbox.sends()
    in_flight = [
        sum(other["started_at"] <= send["started_at"] < other["settled_at"] for other in sends)
        for send in sends
    ]
    assert max(in_flight) == 32 and await outbox.states() == ["sent"] * 60


@pytest.mark.parametrize("account", [{"pacing": "human"}])
async def test_human_pacing_keeps_an_accounts_sends_apart(outbox, gewe):
    times = []
    gewe.on_sent = lambda _: times.append(outbox.clock.now())
    await outbox.publish(*(outbox.real.finished("好", chat=f"wxid_{n}") for n in range(3)))

    async def are_all_sent():
        await outbox.pass_time(0.5)
        return len(times) >= 3

    await eventually(are_all_sent)

    assert all((later - earlier).total_seconds() >= 2 for earlier, later in pairwise(times))


@pytest.mark.sqlite_only
@pytest.mark.parametrize("account", [{"pacing": "human"}])
async def test_the_checks_time_counts_as_typing_time(outbox, gewe):
    long = "打这么长一句话怎么也得好几秒" * 4
    typed, checked = (outbox.real.finished(long, chat=chat) for chat in ("wxid_a", "wxid_b"))
    await outbox.publish(typed, checked.model_copy(update={"checking_ms": 8000}))

    assert (await outbox.next(SendSettled))[0].chat == "wxid_b"


@pytest.mark.sqlite_only
async def test_the_sandbox_sends_to_nobody(outbox, gewe):
    await outbox.publish(outbox.real.finished("一", account="sandbox"))

    assert (await outbox.next(SendSettled))[0].state == "sent"
    assert gewe.sent == []


async def test_a_turn_that_comes_after_its_persons_erasure_is_listed_without_them(outbox, gewe):
    late = outbox.real.finished("一", "二", chat="wxid_gone", opened_at=outbox.clock.now())
    await outbox.publish(WordsWithdrawn(account="main", person="wxid_gone", at=outbox.clock.now()))
    await outbox.publish(late)
    await outbox.next(SendSettled, 2)

    assert gewe.sent == [] and "wxid_gone" not in str(await outbox.sends())
