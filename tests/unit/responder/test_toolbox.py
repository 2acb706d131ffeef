import asyncio
from dataclasses import replace

from yanshi_responder.tools.base import Result
from yanshi_responder.tools.mcp.server import McpTools
from yanshi_responder.tools.toolbox import Toolbox
from yanshi_runtime.clock import Clock
from yanshi_runtime.settings.root import Settings
from yanshi_testkit.data.samples import granted


async def test_the_wait_for_a_busy_mcp_server_is_not_part_of_a_calls_timeout():
    server = {"description": "天气", "command": ["never-started"]}
    settings = Settings.model_validate({"tools": {"timeout_s": 0.05, "mcp": {"weather": server}}})
    opener = McpTools("weather", settings.tools).opener
    tool = replace(opener, run=lambda _: asyncio.sleep(0, Result("晴")))

    async with opener.lock:
        call = asyncio.create_task(Toolbox(settings, Clock(), {}).run(tool, granted(), {}))
        await asyncio.sleep(0.1)
        assert not call.done()
    assert (await call).text == "晴"
