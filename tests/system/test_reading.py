"""Reading across chats: by the twin in the owner's chat, and by an MCP client."""

import json
import re
from datetime import datetime

import pytest
from mcp import Client, StdioServerParameters

from yanshi_testkit.fakes.gewe import callback
from yanshi_testkit.running.midday import ZONE, at_midday
from yanshi_testkit.running.product import running
from yanshi_testkit.waiting import eventually

A = "/accounts/main"
WIFE, OFF = "wxid_wife", "wxid_off"
pytestmark = [pytest.mark.sqlite_only, pytest.mark.thorough]


async def test_a_real_mcp_client_reads_with_a_token_that_can_do_nothing_else(tmp_path):
    async with running(tmp_path, settings=at_midday({})) as product:
        product.gewe.names[WIFE], product.gewe.remarks[WIFE] = "小鱼", "老婆"
        for chat, text in ((WIFE, "四点半接朵朵"), (OFF, "朵朵的秘密")):
            await product.go_live(chat)
            product.model.answers["reply"] = "我问问本人 [转告]"
            await product.hook(callback(text, chat=chat, name="小鱼"))
            await product.settled()
        await product.api.put(f"{A}/chats/{OFF}", json={"mode": "off"})
        await product.api.put("/personas/coach", json={"prompt": "教练", "routine": "coach"})
        await product.go_live("wxid_coached", persona="coach", mode="approve")
        await product.hook(callback("对教练说的秘密", chat="wxid_coached"))
        await product.settled()
        old = {"id": "1", "chat": WIFE, "sender": WIFE, "sender_name": "小鱼", "text": "朵朵上学了"}
        noon = datetime(2020, 9, 1, 12, tzinfo=ZONE).isoformat()
        await product.api.post(f"{A}/messages", json={"items": [old | {"at": noon}]})
        await eventually(lambda: product.items(f"{A}/contacts", q="老婆"))
        await product.settled()

        printed = (await product.run("mcp", "--setup")).stdout
        server = json.loads(printed)["mcpServers"]["yanshi"]
        assert product.settings["admin_token"] not in printed
        async with Client(StdioServerParameters(**server, cwd=tmp_path.parent)) as client:

            async def read(tool, **arguments):
                return (await client.call_tool(tool, arguments)).content[0].text

            tools = (await client.list_tools()).tools
            assert len(tools) == 4 and all(each.annotations.read_only_hint for each in tools)
            texts = [
                await read("inbox"),
                await read("digest"),
                await read("read_chat", chat="老婆"),
                await read("search_chats", words="朵朵"),
            ]
            assert all("老婆" in text and "四点半接朵朵" in text for text in texts), texts
            assert "#1" in texts[0] and "#2" not in texts[0] and "2020-09-01" in texts[3]
            assert "秘密" not in str(texts) and "wxid_" not in str(texts)
            assert "No chat that is on" in await read("read_chat", chat=OFF)
            assert "No chat that is on" in await read("search_chats", words="朵朵", chat=OFF)
            assert "接朵朵" not in await read("read_chat", chat="老婆", day="2021-01-01")
            assert (await client.call_tool("digest", {"day": "9999-12-31"})).is_error

        [token] = server["env"].values()
        bearer = {"Authorization": f"Bearer {token}"}
        for address, methods in (await product.get("/openapi.json"))["paths"].items():
            filled = re.sub(r"\{\w+\}", "main", address.replace("{view}", "inbox"))
            for method in methods:
                answer = await product.http.request(method, filled, headers=bearer)
                assert answer.status_code == (200 if "/reading/" in address else 401), address
        assert (await product.http.post("/api/v1/reading/inbox", headers=bearer)).status_code == 401
        assert (await product.http.get("/", headers=bearer)).status_code == 303
        assert not (await product.http.post("/sign-in", data={"token": token})).is_redirect
