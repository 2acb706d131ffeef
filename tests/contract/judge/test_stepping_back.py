"""What stops a reply that is already drafted, and what changes it."""

import pytest

from yanshi_contracts.ingest.messages import Origin
from yanshi_contracts.judge.turns import MaySend, TurnFinished, TurnGranted
from yanshi_contracts.outbox.sends import SendState
from yanshi_runtime.messaging.bus import Bus
from yanshi_testkit.data.samples import message, settled
from yanshi_testkit.fakes.gewe import FRIEND, GROUP


async def test_nothing_is_said_in_a_chat_that_is_paused_or_taken_over(judge):
    stops = {
        "owner_active": lambda chat: judge.publish(
            message("我来", chat=chat, from_me=True, origin=Origin.OWNER)
        ),
        "hushed": lambda chat: judge.publish(message("闭嘴", chat=chat)),
        "paused": lambda _: judge.api.put("/pause", json={"paused": True}),
    }
    for count, (guard, stop) in enumerate(stops.items(), 1):
        await judge.publish(message(chat=guard))
        turn = (await judge.next(TurnGranted, count))[-1]
        assert await judge.refusal(turn) is None
        await stop(guard)
        assert await judge.refusal(turn) and await judge.refusal(turn, position=1)
        await judge.publish(settled(turn, "好", SendState.FAILED))
        assert (await judge.hear(message(chat=guard)))["guard"] == guard

    async def guards():
        said = [message(chat=chat, at=judge.clock.now()) for chat in stops]
        return [(await judge.hear(each))["guard"] for each in said]

    judge.clock.advance(minutes=11)
    assert await guards() == ["paused"] * 3
    await judge.api.put("/pause", json={"paused": False})
    assert await guards() == [None, "hushed", None]
    await judge.api.delete("/accounts/main/chats/hushed/pause")
    assert await guards() == [None] * 3


@pytest.mark.sqlite_only
async def test_the_owner_of_a_spare_account_is_just_another_speaker(judge):
    owner = message("我也在", chat=GROUP, sender="wxid_owner", origin=Origin.OWNER)
    assert (await judge.hear(owner, message(chat=GROUP, mentions_me=True)))["verdict"] == "reply"


async def test_in_private_more_words_drop_the_draft_but_not_twice_running(judge):
    await judge.set_chat(FRIEND, quiet_ms=1)
    await judge.publish(message("周六"))
    [first] = await judge.next(TurnGranted)
    await judge.publish(message("不对，周日"))
    assert "more was said" in await judge.refusal(first)
    assert await judge.refusal(first, position=1) is None

    await judge.publish(settled(first, "好", SendState.FAILED))
    second = (await judge.next(TurnGranted, 2))[1]
    await judge.publish(message("下午"))
    assert [line.text for line in second.snapshot.window] == ["周六", "不对，周日"]
    assert await judge.refusal(second) is None

    await judge.publish(settled(second, "好"))
    third = (await judge.next(TurnGranted, 3))[2]
    assert [line.text for line in third.snapshot.window] == ["下午"]


@pytest.mark.sqlite_only
async def test_a_window_that_the_model_refused_is_not_carried_into_the_next(judge):
    await judge.set_chat(FRIEND, quiet_ms=1)
    await judge.publish(message("毒"))
    [first] = await judge.next(TurnGranted)
    await judge.publish(TurnFinished(**vars(first), outcome="no reply: filtered"))
    await judge.publish(message("换个话题"))

    second = (await judge.next(TurnGranted, 2))[1]
    assert [line.text for line in second.snapshot.window] == ["换个话题"]


async def test_in_a_group_that_has_moved_on_it_quotes_what_it_answers(judge):
    await judge.set_chat(GROUP, quiet_ms=1)
    asked = message("几点了", chat=GROUP, mentions_me=True)
    await judge.publish(asked)
    [turn] = await judge.next(TurnGranted)
    assert (await judge.ask(MaySend(run=turn.run))).quote is None

    await judge.publish(*(message("别的事", chat=GROUP, sender=who) for who in "ab"))
    permission = await judge.ask(MaySend(run=turn.run))
    assert (permission.refusal, permission.quote.id) == (None, asked.id)


@pytest.mark.sqlite_only
@pytest.mark.parametrize("more_settings", [{"accounts": {"main": {"owner_chat": "main/me"}}}])
async def test_a_keyword_brings_no_line_out_of_a_chat_that_is_off(judge):
    await judge.set_chat("*", mode="off", keywords=["装备"])
    await judge.publish(message("装备的密码是 1234"))

    [notice] = await judge.next(TurnGranted)
    assert notice.snapshot.script.bubbles[0].text.endswith("提到了你关注的词。\n「装备」")


@pytest.mark.sqlite_only
async def test_a_wish_to_be_forgotten_outlasts_a_restart_of_memory(judge, monkeypatch):
    ask = Bus.ask
    monkeypatch.setattr(Bus, "ask", lambda bus, request, **_: ask(bus, request, timeout_s=1))
    judge.outages = 1
    await judge.publish(message("忘记我"))

    [turn] = await judge.next(TurnGranted)
    assert turn.snapshot.script.bubbles[0].text.endswith("忘记我") and not judge.outages
