"""What comes to the owner unasked also reaches an owner's chat that is in the sandbox."""

import pytest

from yanshi_contracts.common.base import STATEFUL_SERVICES, Service
from yanshi_testkit.fakes.gewe import FRIEND, callback
from yanshi_testkit.models.tooling import calling, in_steps, mcp_command
from yanshi_testkit.running.harness import Alone
from yanshi_testkit.running.midday import at_midday
from yanshi_testkit.running.product import HOOK_PATH
from yanshi_testkit.waiting import eventually

WEB = "/accounts/sandbox/chats/web"


@pytest.mark.thorough
@pytest.mark.sqlite_only
async def test_a_confirmation_and_the_diary_reach_the_web_chat(world, model, tmp_path):
    settings = {
        "accounts": {"main": {"owner_chat": "sandbox/web"}},
        "memory": {"daily_tokens": 0},
        "tools": {"mcp": {"food": {"description": "点菜", "command": mcp_command(tmp_path)}}},
    }
    others = STATEFUL_SERVICES[1:]
    async with Alone(Service.INGEST, world, at_midday(settings), beside=others) as services:

        async def web_chat_holds(words):
            async def holds():
                return words in str(await services.get(f"{WEB}/conversation"))

            await eventually(holds, 60)

        judge = services.apis[Service.JUDGE]
        await judge.put("/personas/twin", json={"prompt": "你是偃师。"})
        live = {"mode": "live", "persona": "twin", "quiet_ms": 0, "tools": ["mcp:food"]}
        await judge.put(f"/accounts/main/chats/{FRIEND}", json=live)
        model.answers["reply"] = in_steps(calling("mcp_food"), calling("food__order", dish="面"))
        await services.http.post(HOOK_PATH, json=callback("点碗面"))
        await web_chat_holds("确认 1")
        assert not (tmp_path / "orders").exists()
        await services.api.post(f"{WEB}/messages", json={"text": "确认 1"})
        await eventually((tmp_path / "orders").exists, 60)
        await web_chat_holds("操作 1 ")

        services.clock.advance(days=1)
        await web_chat_holds("的日记")
