"""What the owner says is the owner's word, and what the twin says is nobody's."""

import pytest
from sqlalchemy import update

from yanshi_contracts.common.base import Service
from yanshi_memory import tables
from yanshi_prompts.transcript import Transcript
from yanshi_runtime.database.opening import open_databases
from yanshi_testkit.data.samples import message
from yanshi_testkit.fakes.gewe import FRIEND, GROUP
from yanshi_testkit.waiting import eventually

one_database = pytest.mark.parametrize("database", ["sqlite"])


def own(text, origin):
    return message(text, sender="wxid_me", sender_name="", from_me=True, origin=origin)


def proposal(text, about, *evidence, kind="fact"):
    return {"about": about, "kind": kind, "text": text, "evidence": evidence}


async def told(memory, query, chat=FRIEND):
    found = await memory.recall(query, chat, people=[FRIEND])
    return [(item.origin, item.text) for item in found.items if item.type == "memory"]


@pytest.mark.parametrize("about", ["owner", "self"])
async def test_a_fact_in_the_owners_line_is_the_owners_word_in_that_chat_alone(memory, about):
    await memory.set_chat("*")
    said = [message("最近咋样"), own("我上个月跳槽了 现在在蚂蚁做支付", "owner")]
    await memory.learn(said, proposal("本人在蚂蚁做支付", about, 2))

    assert [each["subject"] for each in await memory.memories()] == ["owner"]
    assert await told(memory, "你在哪上班") == [("owner", "（本人说过）本人在蚂蚁做支付")]
    assert await told(memory, "蚂蚁", GROUP) == await told(memory, "蚂蚁", "wxid_boss") == []

    await memory.hear(message("撤回", revokes=said[1].id))
    assert await told(memory, "蚂蚁") == []


@one_database
async def test_what_the_twin_made_up_never_becomes_a_memory(memory):
    """Rule 28, with a reviewer that approves of everything."""
    await memory.set_chat("*")
    said = [
        message("假期干嘛了"),
        own("在家躺了三天 把黑神话通了 你的猫叫啥", "twin"),
        own("哈哈", "owner"),
        message("年糕"),
    ]
    await memory.learn(
        said,
        proposal("把黑神话通了", "self", 1, 2, kind="experience"),
        proposal("把黑神话通了", "twin", 2),
        proposal("本人把黑神话通了", "owner", 2, 3),
        proposal("本人有假期", "owner", 1),
        proposal("阿林的朋友通了黑神话", "p1", 1, 2),
        proposal("有人在家躺了三天", "group", 1, 2),
        proposal("阿林的猫叫年糕", "p1", 2, 4),
    )
    assert [each["text"] for each in await memory.memories()] == ["阿林的猫叫年糕"]
    [batch], [review] = memory.shown("memory"), memory.shown("review")
    assert [line["from"] for line in batch["messages"]][1:3] == ["twin", "owner"]
    assert review["evidence"][0]["from"] == "twin"


@one_database
async def test_a_correction_of_hearsay_is_the_owners_word_and_no_hearsay_replaces_it(memory):
    await memory.set_chat("*")
    zhou = {"chat": GROUP, "sender": "wxid_zhou", "sender_name": "老周"}
    said = [message("早", chat=GROUP), message("听说阿林搬去南京了", **zhou)]
    await memory.learn(said, proposal("阿林住在南京", "p1", 2))
    [hearsay] = await memory.memories()
    await memory.command(f"改记忆 {hearsay['id']} 阿林住在苏州")
    await memory.settled()
    [corrected] = await memory.memories()
    assert not corrected["hearsay"]
    assert await told(memory, "苏州", GROUP) == [("owner", "阿林住在苏州")]
    assert await told(memory, "苏州") == []
    [item] = (await memory.recall("苏州", GROUP)).items
    assert Transcript("Asia/Shanghai", "zh").recalled(item).endswith("（本人的话）: 阿林住在苏州")

    again = proposal("阿林住在上海", "p1", 1) | {"replaces": corrected["id"]}
    await memory.learn([message("阿林在上海吧", **zhou)], again)
    assert await memory.memories(state="superseded") == [hearsay | {"state": "superseded"}]


async def test_of_the_first_releases_memories_of_self_only_the_owners_stay(build):
    async with build() as memory:
        await memory.set_chat("*")
        said = [own("我每天跑步", "owner"), own("把黑神话通了", "twin"), message("我住南京")]
        promises = [
            proposal(line.text, "self", n, kind="promise") for n, line in enumerate(said[:2], 1)
        ]
        await memory.learn(said, *promises, proposal("阿林住苏州", "p1", 3))
    every, kind = update(tables.memories), tables.memories.c.kind

    def as_the_first_release_stored(tx):
        tx.execute(every.where(kind == "promise").values(kind="experience"))
        corrected = {"reason": "The owner corrected it.", "heard_from": "老周"}
        tx.execute(every.where(kind == "fact").values(corrected))

    async with open_databases(memory.settings, [Service.MEMORY]) as databases:
        await databases[Service.MEMORY].write(as_the_first_release_stored)

    async with build() as memory:
        [invented] = await eventually(lambda: memory.memories(state="rejected"))
        assert invented["text"] == "把黑神话通了"
        assert set(await told(memory, "黑神话")) == {
            ("owner", "（本人说过）我每天跑步"),
            ("owner", "阿林住苏州"),
        }
