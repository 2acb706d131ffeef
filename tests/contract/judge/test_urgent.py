"""No guard, budget, pause or delay keeps 叫本人, 忘记我 or a crisis from taking effect."""

from datetime import timedelta

import pytest

from yanshi_contracts.common.erasure import Act, WordsWithdrawn
from yanshi_contracts.common.model_calls import TokensSpent, Usage
from yanshi_contracts.outbox.alerts import OwnerAlerted
from yanshi_contracts.responder.coaching import CrisisHeard
from yanshi_testkit.data.samples import message
from yanshi_testkit.waiting import eventually


async def under_each_guard(judge, text):
    """Say it once in each of several chats, where a guard ends its run. Returns the chats."""
    await judge.set_chat("mode", mode="listen")
    await judge.set_chat("too_long", max_message_chars=2)
    await judge.publish(message("闭嘴", chat="hushed"))
    await judge.publish(message("我来", chat="owner_active", origin="owner", from_me=True))
    late = judge.clock.now() - timedelta(minutes=6)
    lines = [message(text, chat=chat) for chat in ("mode", "too_long", "hushed", "owner_active")]
    for each in (*lines, message(text, chat="stale", at=late)):
        await judge.hear(each)
    await judge.api.put("/pause", json={"paused": True})
    await judge.hear(message("在吗", chat="paused"), message(text, chat="paused"))
    return {"mode", "too_long", "hushed", "owner_active", "stale", "paused"}


@pytest.mark.sqlite_only
async def test_a_call_for_the_owner_gets_past_every_guard(judge):
    chats = await under_each_guard(judge, "叫本人")
    alerts = await judge.next(OwnerAlerted, len(chats))
    assert {person for alert in alerts for person in alert.people} == chats


@pytest.mark.sqlite_only
async def test_a_wish_to_be_forgotten_gets_past_every_guard(judge):
    await judge.set_chat("blocked", blocked=["blocked"])
    await judge.hear(message("忘记我", chat="blocked"))
    chats = await under_each_guard(judge, "忘记我") | {"blocked"}

    def forgotten():
        return {act.person for act in judge.heard(WordsWithdrawn) if act.kind is Act.FORGET}

    await eventually(lambda: forgotten() == chats)


async def test_repeated_calls_join_one_notice_and_a_sender_has_four_a_day(judge):
    await judge.set_chat("*", mode="listen")
    for _ in range(20):
        await judge.publish(*(message("叫本人", at=judge.clock.now()) for _ in range(3)))
        await judge.settled()  # An alert that is still due would take in the next call.
        judge.clock.advance(minutes=10)
    await judge.publish(message("叫本人", chat="wxid_bo"))

    alerts = await judge.next(OwnerAlerted, 5)
    assert [alert.people == ("wxid_bo",) for alert in alerts] == [False] * 4 + [True]


@pytest.mark.sqlite_only
async def test_a_crisis_is_flagged_past_every_guard_and_answered_past_the_budget(judge):
    await judge.api.put("/personas/coach", json={"prompt": "你是教练。", "routine": "coach"})
    await judge.set_chat("*", persona="coach", daily_tokens=1)
    await judge.set_chat("spent", max_message_chars=20)
    counts = {"calls": 1, "prompt_tokens": 9, "cached_tokens": 0, "completion_tokens": 0, "cost": 0}
    where = {"account": "main", "chat": "spent", "at": judge.clock.now()}
    await judge.publish(TokensSpent(key="1", usage=[Usage(role="reply", **counts)], **where))
    assert (await judge.hear(message("今天好累", chat="spent")))["guard"] == "budget"
    run = await judge.hear(message("唉" * 30 + "我不想活了", chat="spent"))
    assert (await judge.turn(run["id"])).snapshot.crisis

    chats = await under_each_guard(judge, "我不想活了") | {"spent"}
    assert {each.chat for each in await judge.next(CrisisHeard, len(chats))} == chats
