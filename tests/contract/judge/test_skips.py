"""Rules come before tokens, and each skip records its reason."""

from datetime import UTC, datetime

import pytest

from yanshi_contracts.common.model_calls import TokensSpent, Usage
from yanshi_contracts.judge.turns import MayDescribe, TurnFinished, TurnGranted
from yanshi_contracts.outbox.alerts import OwnerAlerted
from yanshi_testkit.data.samples import message
from yanshi_testkit.fakes.gewe import FRIEND, GROUP
from yanshi_testkit.fakes.server import Response
from yanshi_testkit.models.scripted import verdict


@pytest.mark.sqlite_only
async def test_what_a_rule_skips_costs_no_call(judge, model):
    await judge.set_chat("*", speak="judged", blocked=["wxid_spam"], max_message_chars=50)
    await judge.set_chat(GROUP, blocked=["wxid_ads"], sender_per_minute=3)
    windows = {
        "reactions": [message("哈哈哈", chat=GROUP), message("甲加入", chat=GROUP, kind="join")],
        "blocked": [message("广告", chat=GROUP, sender="wxid_spam", mentions_me=True)],
        "too_long": [message("长" * 51)],
        "rate": [message(chat=GROUP, sender="wxid_fast", mentions_me=True) for _ in range(4)],
    }
    for guard, window in windows.items():
        run = await judge.hear(*window)
        assert (run["verdict"], run["guard"]) == ("silence", guard) and run["reason"]
    assert model.requests == []

    await judge.hear(message("说正事", chat=GROUP, sender="wxid_bo"))
    assert "广告" not in model.requests[0].text


@pytest.mark.sqlite_only
async def test_a_chat_cannot_speak_without_a_persona(judge):
    await judge.set_chat("*", persona=None)
    assert (await judge.hear(message()))["guard"] == "no_persona"


@pytest.mark.sqlite_only
async def test_a_silent_judge_is_asked_less_but_always_when_the_twin_is_addressed(judge, model):
    await judge.api.put("/personas/twin", json={"prompt": "你是偃师。", "aliases": ["小偃", "Al"]})
    await judge.set_chat("*", speak="judged")
    model.answers["judge"] = verdict("silence")
    guards = [(await judge.hear(message(f"also {n}", chat=GROUP)))["guard"] for n in range(8)]
    assert guards == [None] * 5 + ["back_off"] * 3 and len(model.requests) == 5

    for addressed in (
        message("小偃你说呢", chat=GROUP),
        message("ask al", chat=GROUP),
        message("[拍了拍你]", chat=GROUP, kind="pat", addresses_me=True),
        message("[表情]", kind="sticker"),
    ):
        assert (await judge.hear(addressed))["guard"] is None


@pytest.mark.sqlite_only
async def test_two_bots_cannot_keep_each_other_talking(judge):
    await judge.set_chat("*", max_rounds=6)
    guards = []
    for text in ("在吗", "你记得我什么") * 4:
        guards.append((await judge.hear(message(text, at=judge.clock.now())))["guard"])
        judge.clock.advance(seconds=15)
    assert guards == [None] * 6 + ["loop"] * 2

    judge.clock.advance(minutes=2)
    assert (await judge.hear(message(at=judge.clock.now())))["verdict"] == "reply"


async def test_tokens_are_counted_once_and_a_spent_budget_holds_until_tomorrow(judge, model):
    await judge.set_chat("*", speak="judged", daily_tokens=1000, account_daily_tokens=2000)
    turn = await judge.turn((await judge.hear(message()))["id"])
    counts = {"calls": 1, "prompt_tokens": 900, "cached_tokens": 700, "completion_tokens": 50}
    spent = Usage(role="reply", cost=0.5, **counts)
    finished = TurnFinished(**vars(turn), bubbles=["好"], usage=[spent])
    await judge.publish(finished, finished)

    assert (await judge.hear(message()))["guard"] == "budget"
    assert (await judge.hear(message(chat="wxid_bo")))["verdict"] == "reply"
    rows = await judge.items("/accounts/main/usage", chat=FRIEND)
    assert [(r["role"], r["prompt_tokens"], r["cached_tokens"], r["cost"]) for r in rows] == [
        ("judge", 100, 0, 0),
        ("reply", 900, 700, 0.5),
    ]
    elsewhere = {"account": "main", "chat": GROUP, "at": datetime.now(UTC), "usage": [spent]}
    await judge.publish(TokensSpent(key="learning", **elsewhere))
    assert (await judge.hear(message(chat="wxid_bo")))["guard"] == "budget"
    assert len({alert.cause for alert in await judge.next(OwnerAlerted)}) == 1

    judge.clock.advance(days=1)
    assert (await judge.hear(message(at=judge.clock.now())))["verdict"] == "reply"


@pytest.mark.sqlite_only
async def test_a_provider_out_of_money_is_one_alert_and_no_speech(judge, model):
    await judge.set_chat("*", speak="judged")
    model.answers["judge"] = Response(429, {"error": {"code": "insufficient_quota"}})
    for _ in range(3):
        assert "out of money" in (await judge.hear(message()))["reason"]

    assert len({alert.cause for alert in await judge.next(OwnerAlerted)}) == 1
    assert judge.heard(TurnGranted) == [] and len(model.requests) == 3


@pytest.mark.sqlite_only
async def test_no_model_describes_media_of_a_blocked_sender_or_past_a_budget(judge):
    async def refusal(chat=GROUP, sender=FRIEND):
        return (await judge.ask(MayDescribe(account="main", chat=chat, sender=sender))).refusal

    await judge.set_chat(GROUP, mode="listen", blocked=["wxid_ads"], daily_tokens=10)
    await judge.set_chat(FRIEND, mode="off")
    assert await refusal() is None
    assert "blocked" in await refusal(sender="wxid_ads") and "mode" in await refusal(FRIEND)

    heard = Usage(
        role="speech", calls=1, prompt_tokens=9, cached_tokens=0, completion_tokens=3, cost=0
    )
    now = datetime.now(UTC)
    indexed = heard.model_copy(update={"role": "embedding"})
    await judge.publish(TokensSpent(key="0", account="main", chat=GROUP, at=now, usage=[indexed]))
    assert await refusal() is None
    await judge.publish(TokensSpent(key="1", account="main", chat=GROUP, at=now, usage=[heard]))
    assert "budget" in await refusal()


@pytest.mark.sqlite_only
async def test_a_coach_is_never_passed_over_and_a_chat_names_only_tools_that_exist(judge, model):
    model.answers["judge"] = verdict("silence")
    await judge.api.put("/personas/coach", json={"prompt": "你是教练。", "routine": "coach"})
    await judge.set_chat("*", speak="judged", persona="coach")
    assert (await judge.hear(message("撑不住了")))["verdict"] == "reply"
    assert (await judge.hear(message("撑不住了", chat=GROUP)))["verdict"] == "silence"

    for name in ("mcp:weather", "skill:sums"):
        answer = await judge.api.put("/accounts/main/chats/*", json={"tools": ["web", name]})
        assert answer.status_code == 400 and name in answer.text


@pytest.mark.sqlite_only
async def test_in_a_group_a_back_and_forth_with_one_sender_ends_until_another_joins(judge):
    async def answered(count, text="再说一句"):
        guards = []
        for _ in range(count):
            judge.clock.advance(minutes=3)
            said = message(text, chat=GROUP, mentions_me=True, at=judge.clock.now())
            guards.append((await judge.hear(said))["guard"])
        return guards

    await judge.set_chat(GROUP, commands=True)
    assert await answered(5) + await answered(7, "帮助") == [None] * 10 + ["loop"] * 2
    await judge.hear(message("你们聊啥", chat=GROUP, sender="wxid_bo", at=judge.clock.now()))
    assert await answered(2) == [None] * 2
