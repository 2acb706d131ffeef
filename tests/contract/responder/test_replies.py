from datetime import UTC, datetime, timedelta

import pytest

from yanshi_contracts.common.erasure import WordsWithdrawn
from yanshi_contracts.judge.chats import ChatSettings, Mode
from yanshi_contracts.judge.turns import TurnFinished
from yanshi_testkit.data.samples import granted, line, snapshot
from yanshi_testkit.fakes.gewe import FRIEND
from yanshi_testkit.fakes.server import GATEWAY_PAGE, Response
from yanshi_testkit.models.scripted import completion
from yanshi_testkit.waiting import eventually


def said(finished):
    return tuple(bubble.text for bubble in finished.bubbles)


async def draft(responder, turn):
    return await responder.get(f"/accounts/main/runs/{turn.run}/draft")


async def test_a_turn_gets_one_model_call_made_from_its_snapshot(responder, model):
    asked = line("周六爬山了吗", at=datetime(2027, 1, 2, 4, 30, tzinfo=UTC))
    turn = granted(snapshot=snapshot(window=[asked], tone="懒洋洋"))
    await responder.publish(turn, turn)
    [finished] = await responder.next(TurnFinished)
    await responder.publish(turn)
    await responder.settled()

    [request] = model.requests
    assert (finished.run, finished.chat, said(finished)) == (turn.run, FRIEND, ("好呀",))
    assert all(
        part in request.text for part in ("12:30", "阿林", "周六爬山了吗", "懒洋洋", "简短随和")
    )
    call, _check = (await draft(responder, turn))["model_calls"]
    assert (call["messages"], call["answer"]) == (request.messages, "好呀")


@pytest.mark.sqlite_only
async def test_no_failure_or_reasoning_turns_into_speech(responder, model):
    cases = [
        ("<think>他在试探</think>在的", ("在的",)),
        ("他在试探</think>\n在的", ("在的",)),
        ("一\n\n二\n三\n四", ("一", "二", "三\n四")),
        ("<think>他在试探", ()),
        (completion("说到一半", finish_reason="length"), ()),
        (completion(None, reasoning_content="他在试探"), ()),
        (Response(402, {"error": {"message": "Insufficient Balance"}}), ()),
        (Response(200, {"error": {"message": "overloaded"}}), ()),
        (GATEWAY_PAGE, ()),
    ]
    for count, (answer, bubbles) in enumerate(cases, 1):
        model.answers["reply"] = answer
        await responder.publish(granted())
        finished = (await responder.next(TurnFinished, count))[-1]
        assert said(finished) == bubbles
        assert bool(finished.outcome) != bool(bubbles)


async def test_a_shadow_draft_stays_in_its_run(responder):
    turn = granted(snapshot=snapshot(settings=ChatSettings(mode=Mode.SHADOW)))
    await responder.publish(turn)

    [finished] = await responder.next(TurnFinished)
    assert (finished.bubbles, finished.outcome) == ((), "drafted")
    assert (await draft(responder, turn))["draft"] == ["好呀"]


@pytest.mark.sqlite_only
async def test_an_expired_turn_costs_no_call(responder, model):
    await responder.publish(granted(expires_at=datetime.now(UTC) - timedelta(seconds=1)))

    assert (await responder.next(TurnFinished))[0].outcome == "expired"
    assert model.requests == []


async def test_a_slow_model_call_holds_up_no_other_chat(responder, model):
    model.misbehave("hang")
    await responder.publish(granted(chat="slow"))
    await eventually(lambda: model.requests)
    await responder.publish(granted(chat="quick"))

    assert [turn.chat for turn in await responder.next(TurnFinished)] == ["quick"]
    await responder.stop()
    await responder.start()
    assert [turn.chat for turn in await responder.next(TurnFinished, 2)] == ["quick", "slow"]


async def test_an_erasure_beats_a_model_call_in_flight_and_a_late_event(responder, model):
    first, late = (granted(snapshot=snapshot(window=[line("秘密")])) for _ in range(2))
    model.hold()
    await responder.publish(first)
    await eventually(lambda: model.requests)
    await responder.publish(WordsWithdrawn(account="main", person=FRIEND, at=datetime.now(UTC)))
    model.release()
    await responder.publish(late)
    await responder.settled()

    assert [turn.outcome for turn in responder.heard(TurnFinished)] == ["erased", "erased"]
    assert await draft(responder, first) == {
        "draft": [],
        "gate": [],
        "attempts": [],
        "model_calls": [],
    }
    assert len(model.requests) == 1


@pytest.mark.sqlite_only
async def test_a_refused_draft_is_asked_for_once_more_and_then_it_is_silent(responder, model):
    answers = [
        "<tool_call>x</tool_call>",
        "对，我是 AI",
        "验证码是 884213 [转告]",
        f"密钥是 {model.api_key}",
    ]
    model.answers["reply"] = lambda _: answers.pop(0)
    mended, hopeless = granted(), granted()
    await responder.publish(mended)
    await responder.next(TurnFinished)
    await responder.publish(hopeless)

    first, second = await responder.next(TurnFinished, 2)
    assert said(first) == ("对，我是 AI",) and "工具调用或特殊标记" in model.requests[1].text
    assert (said(second), second.outcome) == ((), "no reply: the gate refused a secret")
    assert second.for_owner and len((await draft(responder, hopeless))["gate"]) == 2
