from datetime import UTC, datetime, timedelta

import pytest

from yanshi_contracts.ingest.history import NameLinked
from yanshi_contracts.ingest.messages import HistoryArchived
from yanshi_testkit.data.samples import message
from yanshi_testkit.fakes.gewe import FRIEND, GROUP
from yanshi_testkit.waiting import eventually

THEN = datetime(2023, 5, 10, tzinfo=UTC)
OWN = {"sender": "wxid_me", "from_me": True, "origin": "owner"}
STUDY = f"/accounts/main/chats/{FRIEND}/study"


def old(text, minute, **fields):
    said = message(text, at=THEN + timedelta(minutes=minute), imported=True, **fields)
    return HistoryArchived(**vars(said))


async def test_one_line_fills_one_place_among_items_and_examples(memory):
    answers = ["吃了妈", "吃了妈", "吃了，妈", "吃了 妈！", "吃了妈[微笑]", "还没呢"]
    await memory.hear(
        *(line for text in answers for line in (message("吃饭了吗"), message(text, **OWN)))
    )
    found = await memory.recall("吃了吗")
    assert len([each for each in found.examples if "妈" in each.answer[0].text]) == 1
    assert "还没呢" in [each.answer[0].text for each in found.examples]
    assert len([each for each in found.items if each.text in answers[:4]]) == 1


async def test_examples_are_the_owners_answers_in_this_chat_from_like_moments_first(memory):
    await memory.hear(
        old("去不去爬山", 0, chat=GROUP, sender="name:lin"),
        old("必须去", 1, chat=GROUP, **OWN),
        old("吃啥", 100, chat=GROUP),
        old("面", 101, chat=GROUP, **OWN),
        old("爬山累吗", 200, chat=GROUP),
        old("分身的话", 201, chat=GROUP, **OWN | {"origin": "twin"}),
    )

    async def examples(chat, **fields):
        found = await memory.recall("周末爬山", chat, **fields)
        return [[line.text for line in each.lines] for each in found.examples]

    assert await examples(GROUP) == [["去不去爬山", "必须去"], ["吃啥", "面"]]
    assert await examples(GROUP, before=THEN + timedelta(hours=1)) == [["去不去爬山", "必须去"]]
    assert await examples(FRIEND) == await examples("other@chatroom") == []

    assert "去不去爬山" not in await memory.texts("爬山")
    link = {"account": "main", "chat": GROUP, "name": "name:lin", "at": datetime.now(UTC)}
    await memory.hear(NameLinked(**link, person=FRIEND))
    assert "去不去爬山" in await memory.texts("爬山")
    await memory.erase(FRIEND)
    assert await examples(GROUP) == []


@pytest.mark.parametrize("database", ["postgres"])
async def test_history_is_learnt_when_picked_within_its_budget_and_goes_on_from_there(
    memory, model
):
    async def study(tokens):
        (await memory.api.put(STUDY, json={"tokens": tokens})).raise_for_status()

        async def has_stopped():
            state = await memory.get(STUDY)
            return (state["error"] or not state["waiting"]) and state

        return await eventually(has_stopped)

    fact = {"about": "p1", "kind": "fact", "text": "阿林在杭州", "evidence": [1]}
    model.answers["memory"] = {"memories": []}
    await memory.hear(old("我在杭州", 0), old("我请你吃饭", 1, **OWN))
    assert (await memory.api.put(STUDY, json={"tokens": 10**6})).status_code == 400
    await memory.set_chat(FRIEND)
    stopped = await study(10)
    assert stopped["waiting"] == 2 and model.requests == []
    assert stopped["error_phrase"]["code"] == "memory.learning.stopped"

    promise = {"about": "self", "kind": "promise", "text": "请阿林吃饭", "evidence": [2]}
    model.answers["memory"] = {"memories": [fact, promise]}
    assert (await study(10**5))["tokens_spent"] > 0
    assert [each["text"] for each in await memory.memories()] == ["阿林在杭州（2023-05 的聊天）"]

    await memory.hear(old("后来的", 5))
    await eventually(lambda: len(memory.shown("memory")) == 2)
    assert [line["text"] for line in memory.shown("memory")[1]["messages"]] == ["后来的"]
