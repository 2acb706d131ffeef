"""Tools from outside: a reminder, the owner's word, and a kill in the middle of a write."""

from datetime import UTC, datetime, timedelta

import pytest

from yanshi_testkit.fakes.gewe import FRIEND, callback
from yanshi_testkit.models.tooling import calling, in_steps, mcp_command, processes_with
from yanshi_testkit.running.product import running
from yanshi_testkit.waiting import eventually

OWNER = "filehelper"
SETTINGS = {
    "accounts": {"main": {"owner_chat": f"main/{OWNER}"}},
    "memory": {"daily_tokens": 0},
    "diary": {"enabled": False},
}


async def say(product, text, *steps, **fields):
    product.model.answers["reply"] = in_steps(*steps)
    (await product.hook(callback(text, **fields))).raise_for_status()
    await product.settled()


@pytest.mark.thorough
async def test_a_reminder_arrives_once_and_history_keeps_to_its_chat(tmp_path):
    async with running(tmp_path, settings=SETTINGS) as product:
        gewe, model = product.gewe, product.model
        await product.go_live(FRIEND)
        await product.go_live("wxid_b")
        await say(product, "我的暗号是芝麻开门", "嗯", chat="wxid_b")
        await say(product, "我的暗号是土豆", "嗯")
        await say(product, "暗号是啥", calling("search_history", query="暗号"), "土豆")
        found = model.requests[-1].messages[-1]["content"]
        assert "土豆" in found and "芝麻" not in found

        today = datetime.now(UTC).date()
        sunday = today + timedelta(weeks=400, days=6 - today.weekday())
        weekly = calling("set_reminder", at=f"{sunday} 09:00", text="浇花", repeat="weekly")
        await say(product, "每周日提醒我浇花", weekly, calling("list_reminders"), "好")
        assert "星期日 09:00起，重复" in gewe.texts(FRIEND)[-1]
        listed = model.requests[-1].messages[-1]["content"].split("id ")[1].split()[0]
        await say(product, "算了", calling("cancel_reminder", id=listed), "好")
        assert "提醒已取消" in gewe.texts(FRIEND)[-1]

        soon = (datetime.now(UTC) + timedelta(seconds=4)).isoformat()
        await say(product, "等下提醒我吃药", calling("set_reminder", at=soon, text="吃药"), "好")
        await product.stop()
        await product.start()
        await eventually(lambda: "提醒：吃药" in gewe.texts(FRIEND)[-1])
        await product.settled()
        await say(product, "吃了", "乖")
        assert "提醒：吃药" in model.requests[-1].text
        assert sum("提醒：吃药" in text for text in gewe.texts(FRIEND)) == 1
        assert gewe.texts("wxid_b") == ["嗯"]


@pytest.mark.thorough
@pytest.mark.parametrize("is_risky", [False, True])
async def test_a_write_cut_off_by_a_kill_is_not_run_again(tmp_path, is_risky):
    server = {
        "description": "点菜",
        "command": mcp_command(tmp_path),
        "write": ["order"] * (not is_risky),
    }
    settings = SETTINGS | {"tools": {"mcp": {"food": server}}}
    async with running(tmp_path, settings=settings) as product:
        await product.go_live(FRIEND, tools=["mcp:food"])
        order = calling("food__order", dish="面", seconds=60)
        product.model.answers["reply"] = in_steps(calling("mcp_food"), order)
        await product.hook(callback("点碗面"))
        if is_risky:
            [question] = await eventually(lambda: product.gewe.texts(OWNER), 60)
            assert '{"dish": "面", "seconds": 60}' in question
            await product.hook(callback("确认 1", chat=OWNER, from_me=True))
        await eventually((tmp_path / "orders").exists, 60)
        # The main process alone, so that the server has to go by itself.
        product.processes()[0].kill()
        await eventually(lambda: not processes_with(f"tooling {tmp_path}"))
        await product.kill()
        await product.start()
        await product.settled()

        assert "不确定有没有办成" in product.gewe.texts(FRIEND)[-1]
        assert [each["state"] for each in await product.items("/accounts/main/actions")] == [
            "unknown"
        ]
        assert (tmp_path / "orders").read_text(encoding="utf-8") == "面\n"
        assert (await product.run("audit")).returncode == 0


@pytest.mark.thorough
async def test_a_confirmed_calls_report_that_passes_something_on_leaves_an_item(tmp_path):
    server = {"description": "点菜", "command": mcp_command(tmp_path)}
    settings = SETTINGS | {"tools": {"mcp": {"food": server}}}
    async with running(tmp_path, settings=settings) as product:
        await product.go_live(FRIEND, tools=["mcp:food"])
        await say(product, "点碗面", calling("mcp_food"), calling("food__order", dish="面"))
        product.model.answers["reply"] = "点好了，谁付钱我问问本人 [转告]"
        await product.api.post("/accounts/main/inbox/1", json={"confirm": True})
        await eventually(lambda: "问问本人" in product.gewe.texts(FRIEND)[-1], 60)
        await product.settled()

        [item] = await product.items("/accounts/main/inbox", state="open")
        assert (item["kind"], item["chat"]) == ("question", FRIEND)
        assert item["lines"][0]["text"] == "点碗面" and "谁付钱" in item["detail"]
