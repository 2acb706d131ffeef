"""Group life and the owner's commands, from outside."""

from datetime import UTC, datetime, timedelta

import pytest
import pytest_asyncio

from yanshi_testkit.fakes.gewe import GROUP, callback, sticker
from yanshi_testkit.running.midday import at_midday
from yanshi_testkit.running.product import running
from yanshi_testkit.waiting import eventually

pytestmark = pytest.mark.asyncio(loop_scope="module")
MAIN = "/accounts/main"
OWNER = "filehelper"
RANKED, HIKERS = "77@chatroom", "88@chatroom"
MINE = """
from yanshi_judge.commands import command

@command(r"翻倍 ?(?P<number>\\S+)", help="翻倍 数字")
def double(order):
    return f"{order.line.sender_name}，是 {2 * int(order.found['number'])}"
"""


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def shared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("groups")
    (folder / "mine").mkdir()
    (folder / "mine" / "double.py").write_text(MINE, encoding="utf-8")
    settings = {
        "accounts": {"main": {"owner_chat": f"main/{OWNER}"}},
        "memory": {"daily_tokens": 0},
        "commands_dir": "mine",
    }
    async with running(folder, settings=at_midday(settings)) as product:
        await product.go_live("*", commands=True, rankings=[])
        # A look-up that fails would hold up the others.
        product.gewe.names = dict.fromkeys((GROUP, RANKED, OWNER), "别处") | {HIKERS: "周末 爬山群"}
        await product.hook(callback(chat=HIKERS, sender="wxid_h"))
        yield product
        assert product.gewe.problems == []
        assert (await product.settled())["violations"] == []


@pytest.fixture
def product(shared):
    shared.model.reset()
    return shared


async def answer(product, text, chat=GROUP, **fields):
    product.gewe.sent.clear()
    payload = callback(text, chat=chat, **fields)
    (await product.hook(payload)).raise_for_status()

    async def has_ended():
        runs = await product.items(f"{MAIN}/runs", message=payload["Data"]["NewMsgId"])
        return runs and runs[0]["outcome"]

    await eventually(has_ended)
    return "\n".join(product.gewe.texts(chat))


async def tell(product, text):
    return await answer(product, text, OWNER, from_me=True)


async def test_commands_cost_no_model_call_and_a_users_own_is_one_file(product):
    assert "班" in await answer(product, "下班倒计时", mention=True)
    assert await answer(product, "翻倍　２１") == "阿林，是 42"
    assert await answer(product, "翻倍 不是数") == ""
    assert (await product.items(f"{MAIN}/runs", chat=GROUP))[-1]["guard"] == "command_failed"
    assert "翻倍 数字" in await answer(product, "帮助")
    assert "已启用" in await answer(product, "启用偷偷赚大钱")
    assert (await product.get(f"{MAIN}/chats/{GROUP}"))["nudge"]
    assert "已禁用" in await answer(product, "禁用偷偷赚大钱")
    assert "欢迎 小满" in await answer(product, '"阿林"邀请"小满"加入了群聊', type=10000)
    assert await answer(product, '"阿林"邀请你加入了群聊', type=10000) == ""
    assert product.model.requests == [] and "不是数" not in product.log()


async def test_the_ranking_counts_the_archive_less_those_who_left_it_or_were_erased(product):
    chat, then = RANKED, datetime.now(UTC) - timedelta(days=1)
    assert "王位空悬" in await answer(product, "#昨日水群榜", chat)
    items = [
        {"id": f"{who}{n}", "chat": chat, "sender": f"wxid_{who}", "sender_name": name}
        | {"at": then.isoformat(), "text": "水"}
        for who, name, count in (("x", "大周", 4), ("y", "小满", 3), ("z", "老许", 1))
        for n in range(count)
    ]
    (await product.api.post(f"{MAIN}/messages", json={"items": items})).raise_for_status()
    await product.hook(sticker("a" * 32, chat=chat, sender="wxid_z", name="老许", at=then))

    board = await answer(product, "＃昨日水群榜", chat)
    for line in (
        "摸鱼王：大周，4",
        "划水公：小满，3",
        "摆烂侯：老许，2",
        "最多：老许，1",
        "3 人，9 条",
    ):
        assert line in board
    await answer(product, "退出水群榜", chat, sender="wxid_x")
    (await product.api.delete(f"{MAIN}/people/wxid_y")).raise_for_status()
    assert "小满" not in str(await product.items(f"{MAIN}/sends", chat=chat))
    board = await answer(product, "#昨日水群榜", chat)
    assert "摸鱼王" not in board and "王位空悬" in board and "1 人，2 条" in board


async def test_the_owner_runs_a_chat_by_its_name_and_a_digest_passes_the_gate(product):
    chat = HIKERS
    for number in range(6):
        await product.hook(callback(f"第 {number} 条路线", chat=chat, sender="wxid_h"))

    async def is_named():
        return "爬山群" in str(await product.items(f"{MAIN}/contacts"))

    await eventually(is_named)
    await product.settled()
    product.model.answers["reply"] = "<think>先想想</think>大家在挑路线"
    assert await answer(product, "我错过了什么？", chat) == "大家在挑路线"
    assert "第 5 条路线" in product.model.asked("reply")[0].text
    product.model.answers["reply"] = "还在挑"
    assert await tell(product, "摘要 爬山") == "还在挑"
    # The judge counts a turn's tokens a moment after its send.
    await product.settled()
    assert "次" in await tell(product, "今日花费")

    assert "告诉你" in await tell(product, "关注 周末 爬山群 装备")
    await answer(product, "谁有装备", chat)
    assert "谁有装备" in (await eventually(lambda: product.gewe.texts(OWNER)))[0]

    assert "已暂停" in await tell(product, "暂停 爬山群")
    assert await answer(product, "帮助", chat) == "" and await answer(product, "帮助")
    assert "已暂停" in await tell(product, "状态 爬山群")
    await tell(product, f"恢复 {chat}")
    assert await answer(product, "帮助", chat)
    await tell(product, "模式 爬山群 关闭")
    assert "不会给任何模型看" in await tell(product, "摘要 爬山群")
    assert "没找到" in await tell(product, "暂停 不存在的群")
