import random
import shutil
from datetime import UTC, datetime, timedelta

import pytest

from yanshi_contracts.ingest.messages import HistoryArchived
from yanshi_prompts.transcript import Transcript
from yanshi_runtime.http.ports import free_port
from yanshi_testkit.data.samples import message
from yanshi_testkit.fakes.gewe import FRIEND, GROUP
from yanshi_testkit.waiting import eventually


def days_ago(days):
    return datetime.now(UTC) - timedelta(days=days)


async def test_an_answer_is_found_through_its_question_whatever_order_they_came_in(memory):
    asked = days_ago(9)
    answer = message("叫年糕", at=asked + timedelta(seconds=20))
    question = message("你家的猫起了啥名字？", at=asked)
    await memory.hear(answer, message("晚上吃火锅", at=days_ago(5)), question, answer)

    found = await memory.get("/accounts/main/recall", chat=FRIEND, q="猫的名字")
    assert {item["id"] for item in found["items"]} == {question.id, answer.id}
    assert (found["partial"], found["next"]) == (False, None)
    assert await memory.texts("猫的名字", exclude=[question.id, answer.id]) == []


@pytest.mark.sqlite_only
async def test_the_speaker_and_the_date_count_in_chinese(memory):
    def said(text, sender, name, days):
        return message(text, chat=GROUP, sender=sender, sender_name=name, at=days_ago(days))

    crowd = [said("推荐这家火锅", f"wxid_{n}", f"路人{n}号", 100 + n) for n in range(150)]
    wang = said("城东新开的那家火锅味道还行，就是排队久", "wxid_wang", "王建国", 90)
    mine = said("巷子里有家火锅便宜又大碗，适合聚餐", FRIEND, "阿林", 80)
    dated = said("连着排了两个钟头才吃上火锅", "wxid_li", "李娜", 1)
    await memory.hear(*crowd, wang, mine, dated)

    for query, expected in {
        "老王推荐的火锅是哪家": wang,
        "@王建国\u2005推荐的火锅": wang,
        "我之前推荐的火锅是哪家": mine,
        "昨天谁推荐火锅": dated,
        "昨天聊了啥": dated,
    }.items():
        assert (await memory.texts(query, GROUP, people=[FRIEND]))[0] == expected.text, query


async def test_nothing_is_recalled_outside_its_audience(build):
    """Rule 20, over seeded random accounts, chats and people. Every text matches every query."""
    rng = random.Random(20)
    accounts, people = ["main", "sandbox"], [f"wxid_{n}" for n in range(4)]
    groups = [f"{n}@chatroom" for n in range(3)]
    said = {}
    for number in range(240):
        chat = rng.choice([*people, *groups, "*"])
        # An import may name any sender at all, even another chat.
        sender = rng.choice([*people, *groups, "wxid_me"])
        fields = {"account": rng.choice(accounts), "sender": sender, "id": str(number)}
        said[str(number)] = message(
            f"暗号是芝麻{number}", chat=chat, at=days_ago(rng.random() / 9), **fields
        )

    async with build() as memory:
        await memory.hear(*said.values())
        for account in accounts:
            for chat in [*people, *groups, "wxid_stranger"]:
                expected = {
                    id
                    for id, each in said.items()
                    if each.account == account
                    and (
                        each.chat == chat
                        or (chat in people and each.in_group and each.sender == chat)
                    )
                }
                for query in ("暗号", "阿林昨天说的芝麻"):
                    found = await memory.recall(query, chat, account=account, k=100)
                    assert {item.id for item in found.items} == expected


@pytest.mark.sqlite_only
async def test_copies_of_a_line_neither_repeat_nor_crowd_out_the_rest(memory):
    copies = [message("火锅！", at=days_ago(n)) for n in range(1, 121)]
    await memory.hear(*copies, message("城东那家火锅排队太久", at=days_ago(200)))
    assert sorted(await memory.texts("火锅")) == ["城东那家火锅排队太久", "火锅！"]


@pytest.mark.sqlite_only
async def test_copies_of_a_line_in_the_window_do_not_hide_an_older_one(memory):
    old, copies = message("火锅！", at=days_ago(9)), [message("火锅！") for _ in range(20)]
    await memory.hear(old, *copies)
    found = await memory.recall("火锅", exclude=[each.id for each in copies])
    assert [item.id for item in found.items] == [old.id]


async def test_a_revoked_message_leaves_recall_even_if_the_revoke_comes_first(memory):
    early, late = message("密码是芝麻"), message("芝麻开门")
    await memory.hear(early, message("撤回了一条消息", revokes=late.id))
    assert await memory.texts("芝麻") == [early.text]
    await memory.hear(late, message("撤回了一条消息", revokes=early.id), early)
    assert await memory.texts("芝麻 撤回") == []


@pytest.mark.sqlite_only
async def test_a_picture_is_recalled_only_once_it_has_words(memory):
    picture = message("[图片]", kind="image")
    await memory.hear(picture)
    assert await memory.texts("图片") == []
    await memory.hear(HistoryArchived(**vars(picture) | {"text": "[图片] 一只橘猫"}))
    assert await memory.texts("橘猫") == ["[图片] 一只橘猫"]


@pytest.mark.sqlite_only
async def test_a_lost_index_is_rebuilt_from_sql(memory):
    await memory.hear(HistoryArchived(**vars(message("去杭州看西湖")) | {"imported": True}))
    folder = memory.settings.data_dir / "index"

    await memory.stop()
    shutil.rmtree(folder)
    await memory.start()
    await eventually(lambda: memory.texts("西湖"))
    await memory.settled()

    shutil.rmtree(folder)
    await memory.hear(message("断桥人太多", at=days_ago(1)))
    assert len(await memory.texts("西湖 断桥")) == 2

    (await memory.api.post("/reindex")).raise_for_status()
    await memory.settled()
    assert len(await memory.texts("西湖 断桥")) == 2


@pytest.mark.sqlite_only
async def test_with_qdrant_down_recall_is_partial_and_the_backlog_says_so(build):
    async with build({"qdrant_url": f"http://127.0.0.1:{free_port()}"}) as memory:
        await memory.publish(message("去杭州看西湖"))
        found = await memory.recall("西湖")
        assert found.partial and not found.items
        assert (await memory.get("/backlog"))["backlog"] == 1
    async with build() as memory:
        await memory.settled()
        assert await memory.texts("西湖")


async def test_a_note_is_recalled_in_its_chats_and_cited_by_id(memory):
    async def put(text, *chats):
        return await memory.api.put("/accounts/main/notes/店", json={"text": text, "chats": chats})

    await put("# 营业时间\n周一休息。\n\n# 停车\n地下二层免费。", GROUP)
    [item] = (await memory.recall("哪里停车", GROUP)).items
    assert (item.id, item.type) == ("店#2", "memory") and "地下二层" in item.text
    assert await memory.texts("哪里停车") == []

    await put("停车收费了。", "*")
    assert (
        await memory.texts("停车")
        == await memory.texts("停车", GROUP)
        == ["（主人的笔记）停车收费了。"]
    )
    assert await memory.texts("停车", account="sandbox") == []
    assert [note["chats"] for note in await memory.items("/accounts/main/notes")] == [["*"]]
    assert (await put(" ", GROUP)).status_code == (await put("停车")).status_code == 422

    assert (await memory.api.delete("/accounts/main/notes/店")).status_code == 200
    assert await memory.texts("停车") == []
    assert (await memory.api.delete("/accounts/main/notes/店")).status_code == 404


@pytest.mark.sqlite_only
async def test_a_recalled_line_of_the_twin_or_the_owner_is_not_shown_as_a_strangers(memory):
    own = {"sender": "wxid_me", "sender_name": "", "from_me": True}
    await memory.hear(*(message(f"暗号 {who}", origin=who, **own) for who in ("twin", "owner")))

    found = (await memory.recall("暗号")).items
    shown = {Transcript("UTC", "zh").recalled(item).partition("] ")[2] for item in found}
    assert shown == {"你: 暗号 twin", "本人: 暗号 owner"}
