from datetime import UTC, datetime

import pytest

from yanshi_contracts.judge.turns import TurnGranted
from yanshi_contracts.memory.recall import Recalled, Recollection, Relationship
from yanshi_testkit.data.samples import message
from yanshi_testkit.fakes.gewe import FRIEND, GROUP
from yanshi_testkit.models.scripted import verdict


@pytest.mark.sqlite_only
async def test_only_a_reply_searches_and_it_does_so_with_the_judges_words(judge, model):
    said = {"chat": GROUP, "sender": FRIEND, "sender_name": "阿林", "at": datetime.now(UTC)}
    judge.recollection = Recollection(
        items=[Recalled(id="7", type="message", text="我养了柯基", score=1, **said)],
        relationships=[Relationship(person=FRIEND, closeness=80, calls_them="林哥")],
    )
    await judge.set_chat("*", speak="judged")
    for count, action in enumerate(["decline", "silence", "reply"], 1):
        model.answers["judge"] = verdict(action) | {"search": ["狗，柯基", None, "狗"]}
        await judge.publish(message(chat=GROUP))
        await judge.runs(count)

    [turn] = await judge.next(TurnGranted)
    assert [asked.search for asked in judge.recalls if asked.k] == [("狗", "柯基")]
    assert turn.snapshot.recalled.search == ("狗", "柯基")
    assert [item.text for item in turn.snapshot.recalled.items] == ["我养了柯基"]
    prompt = model.asked("judge")[-1].text
    assert "林哥" in prompt and "我养了柯基" not in prompt
