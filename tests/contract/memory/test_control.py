from datetime import timedelta

import pytest

from yanshi_testkit.data.samples import message
from yanshi_testkit.fakes.gewe import FRIEND, GROUP
from yanshi_testkit.waiting import eventually

one_database = pytest.mark.parametrize("database", ["sqlite"])

FACT = {"about": "p1", "text": "阿林对花生过敏", "evidence": [1]}


@pytest.fixture
async def id(memory):
    await memory.set_chat("*")
    await memory.learn([message("一吃坚果就起疹子")], FACT)
    return (await memory.memories())[0]["id"]


async def test_the_owner_corrects_publishes_and_deletes_by_api(memory, id):
    async def patch(id, **change):
        return await memory.api.patch(f"/accounts/main/memories/{id}", json=change)

    new = (await patch(id, text="阿林对腰果过敏")).json()
    assert new["supersedes"] == id and new["sources"][0]["text"] == "一吃坚果就起疹子"
    assert await memory.texts("过敏") == ["阿林对腰果过敏"]
    assert (await patch(id, public=True)).status_code == 400
    assert (await patch(new["id"], state="kept")).status_code == 400
    assert (await memory.api.get(f"/accounts/sandbox/memories/{id}")).status_code == 404

    for public, expected in ((True, ["阿林对腰果过敏"]), (False, [])):
        await patch(new["id"], public=public)
        assert await memory.texts("过敏 疹子", GROUP) == expected

    await memory.api.delete(f"/accounts/main/memories/{new['id']}")
    assert await memory.texts("过敏") == await memory.memories(state="superseded") == []


@one_database
async def test_the_owner_does_the_same_from_their_chat(memory, id):
    assert id in await memory.command("记忆 花生") and id not in await memory.command("记忆 %")
    assert "阿林：一吃坚果就起疹子" in await memory.command(f"记忆来源 {id}")
    assert "（公开）" in await memory.command(f"公开记忆 {id}")
    assert "用法" in await memory.command(f"改记忆 {id}")
    assert "没有这个编号" in await memory.command("删记忆 m0")
    await memory.command(f"删记忆 {id}", FRIEND)

    answer = await memory.command(f"改记忆 {id} 阿林对腰果过敏")
    [new] = await memory.memories()
    assert new["id"] in answer and (new["text"], new["public"]) == ("阿林对腰果过敏", True)
    await memory.command(f"删记忆 {new['id']}")
    assert await memory.memories() == []


async def test_anyone_may_see_what_is_remembered_of_them_and_have_it_forgotten(memory, id):
    in_flight = message("花生也不行", chat=GROUP)
    assert "花生过敏" in await memory.command("你记得我什么", FRIEND)
    assert "花生" not in await memory.command("你记得我什么", "wxid_li")

    await memory.command("忘记我", FRIEND)
    await memory.hear(in_flight)
    assert await memory.memories() == await memory.texts("花生 疹子") == []
    await memory.hear(message("重新认识一下"))
    assert await memory.texts("认识") == ["重新认识一下"]


async def test_nothing_erased_comes_back(memory, model, id):
    """Rule 21: not from a model call in flight, a redelivery, a re-index or the files."""
    li = {"chat": GROUP, "sender": "wxid_li", "sender_name": "李娜"}
    secret = message("我的病历在抽屉里", chat=GROUP)
    others = message("抽屉坏了", **li, at=secret.at - timedelta(days=1))
    said = [
        secret,
        message("「我的病历在抽屉里」收到", **li, sources=[FRIEND]),
        message("你的病历我看过", sender="wxid_me", from_me=True, origin="owner"),
    ]
    moved = FACT | {"kind": "relationship", "text": "说了病历", "closer": 1}
    await memory.learn([*said, others], FACT | {"text": "病历", "evidence": [7]}, moved)
    await memory.api.patch(f"/accounts/main/memories/{id}", json={"public": True})
    model.answers["memory"] = {"memories": [FACT | {"text": "阿林有病历"}]}
    model.hold()
    await memory.publish(message("病历又厚了", chat=GROUP))
    await memory.start_learning(GROUP)
    await eventually(lambda: "又厚了" in model.requests[-1].text)

    await memory.erase(FRIEND)
    model.release()
    await memory.learnt(GROUP)
    await memory.hear(*said)
    await memory.api.post("/reindex")
    await memory.settled()

    assert await memory.texts("病历 抽屉 花生", GROUP) == ["抽屉坏了"]
    assert await memory.texts("病历 抽屉 花生") == []
    assert await memory.memories() == await memory.memories(state="rejected") == []
    assert await memory.items("/accounts/main/relationships") == []
    assert not any("又厚了" in asked.text for asked in model.asked("review"))
    for path in memory.settings.data_dir.glob("*.sqlite3*"):
        assert not any(word.encode() in path.read_bytes() for word in ("病历", "花生", "阿林"))
