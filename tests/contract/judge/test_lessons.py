"""Lessons, readiness and the hourly study, on each database."""

import pytest

from yanshi_contracts.common.erasure import WordsWithdrawn
from yanshi_contracts.common.model_calls import Usage
from yanshi_contracts.ingest.messages import Origin
from yanshi_contracts.judge.turns import TurnFinished, TurnGranted
from yanshi_testkit.data.samples import message
from yanshi_testkit.fakes.gewe import FRIEND, SELF_ID
from yanshi_testkit.waiting import eventually

A = "/accounts/main"


@pytest.fixture
def more_settings():
    return {"models": {role: {"model": role} for role in ("memory", "review")}}


async def granted(judge, text):
    heard = message(text)
    await judge.publish(heard)
    return await eventually(
        lambda: next(
            (t for t in judge.heard(TurnGranted) if t.snapshot.window[0].id == heard.id), None
        )
    )


async def answer_beside_draft(judge, turn, answer):
    usage = [
        Usage(role="reply", calls=1, prompt_tokens=1, cached_tokens=0, completion_tokens=1, cost=0)
    ]
    drafted = TurnFinished(**vars(turn), outcome="drafted", shadowed=["草稿呢"], usage=usage)
    typed = message(answer, sender=SELF_ID, from_me=True, origin=Origin.OWNER)
    await judge.publish(drafted, drafted)
    await judge.publish(typed, typed)


async def test_lessons_are_found_counted_studied_and_erased(judge, model):
    model.answers["memory"] = {"note": "不说呢", "evidence": [1, 2, 3]}
    model.answers["review"] = {"sound": True}
    await judge.set_chat("*", mode="shadow", step_back_s=0)
    for heard in ("咖啡怎么样", *(f"周{day}加班不" for day in range(8))):
        await answer_beside_draft(judge, await granted(judge, heard), f"答：{heard}")
    await judge.settled()
    readiness = await judge.get(f"{A}/chats/{FRIEND}/readiness")
    assert (readiness["turns"], readiness["unedited"], readiness["agreement"]) == (9, 0, 1)

    turn = await granted(judge, "咖啡好喝吗")
    assert turn.snapshot.lessons[0].answer == "答：咖啡怎么样"
    await judge.publish(TurnFinished(**vars(turn), outcome="no reply"))

    judge.clock.advance(minutes=11)
    [item] = await eventually(lambda: judge.items(f"{A}/inbox", state="open"))
    assert "改后：「不说呢」" in item["detail"] and await judge.items(f"{A}/style-notes") == []
    await judge.api.post(f"{A}/inbox/{item['id']}", json={"confirm": True})
    assert [note["text"] for note in await judge.items(f"{A}/style-notes")] == ["不说呢"]

    await judge.publish(WordsWithdrawn(account="main", person=FRIEND, at=judge.clock.now()))
    await judge.settled()
    for listed in ("lessons", "style-notes", "unrated", "readiness"):
        assert await judge.items(f"{A}/{listed}") == []
    assert (await judge.get(f"{A}/inbox/{item['id']}"))["detail"] == ""
