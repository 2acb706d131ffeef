"""An MCP server as tools. It is started on first use, and stopped when idle or broken."""

import asyncio
import contextlib
import json
import os
import signal
import sys
from asyncio.subprocess import PIPE, Process
from functools import partial
from typing import Any

from yanshi_contracts.common.words import phrase, verbatim
from yanshi_responder.tools.base import (
    Arguments,
    Call,
    Result,
    Tier,
    Tool,
    ToolOutcomeUnknown,
    ToolRefused,
)
from yanshi_responder.tools.mcp.portable import portable_name, portable_schema
from yanshi_runtime.errors import BadInput
from yanshi_runtime.processes.launcher import ChildProcess, launch, python_module
from yanshi_runtime.service.tasks import detach
from yanshi_runtime.settings.tools import Tools
from yanshi_runtime.text.incoming import cut, parse_json

_MAX_LINE_BYTES = 2**19
_STOP_WITHIN_S = 2


class McpTools:
    def __init__(self, name: str, settings: Tools) -> None:
        self._name = name
        self._settings = settings
        self._server = settings.mcp[name]
        self._bridge: ChildProcess | None = None
        self._idle: asyncio.TimerHandle | None = None
        self._one_at_a_time = asyncio.Lock()
        about = phrase("responder.tools.mcp.open", about=self._server.description)
        # The owner chose the server, so its list of tools is not a stranger's text.
        self.opener = Tool(
            f"mcp_{name}", about, Arguments, self._open, is_trusted=True, lock=self._one_at_a_time
        )

    async def stop(self) -> None:
        async with self._one_at_a_time:
            await self._stop()

    async def _stop(self) -> None:
        bridge, self._bridge = self._bridge, None
        if self._idle is not None:
            self._idle.cancel()
        if bridge is None:
            return
        bridge.expect_end()
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(bridge.exchange(), _STOP_WITHIN_S)
        with contextlib.suppress(OSError):
            if sys.platform == "win32":
                bridge.kill()
            else:
                os.killpg(bridge.process.pid, signal.SIGKILL)

    async def _open(self, _: Call) -> Result:
        tools = tuple(self._tool(*listed) for listed in (await self._ask({}))["tools"])
        return Result(", ".join(tool.name for tool in tools), opens=tools)

    def _tool(self, name: str, about: str, schema: dict[str, Any]) -> Tool:
        """Returns a listed tool. Its tier comes from the settings, never from the server."""
        tiers = dict.fromkeys(self._server.read, Tier.READ)
        tiers |= dict.fromkeys(self._server.write, Tier.WRITE)
        return Tool(
            portable_name(f"{self._name}__{name}"),
            verbatim(cut(about, 1000)),
            portable_schema(schema),
            partial(self._call, name),
            tiers.get(name, Tier.RISKY),
            reaches_outside=True,
            opened_by=self.opener.name,
            lock=self._one_at_a_time,
        )

    async def _call(self, name: str, call: Call) -> Result:
        max_chars = self._settings.max_result_chars
        answer = await self._ask(
            {"tool": name, "arguments": call.arguments, "max_chars": max_chars}
        )
        if answer["failed"]:
            raise ToolRefused(verbatim(answer["text"]))
        return Result(answer["text"])

    async def _ask(self, request: dict[str, Any]) -> Any:
        """Sends one request to the bridge, and returns its answer. The caller holds the lock."""
        if self._idle is not None:
            self._idle.cancel()
        try:
            bridge = await self._running()
            assert bridge.stdin is not None and bridge.stdout is not None
            bridge.stdin.write(_line(request))
            answer = parse_json(await bridge.stdout.readline())
        except BaseException as error:
            # Also on a timeout: a late answer must not be taken for the next call's.
            await self._stop()
            if isinstance(error, BadInput | OSError | RuntimeError | ValueError):
                raise ToolOutcomeUnknown("responder.tools.mcp.broke") from None
            raise
        later = asyncio.get_running_loop().call_later
        self._idle = later(self._settings.mcp_idle_s, lambda: detach(self._stop_if_idle()))
        return answer

    async def _stop_if_idle(self) -> None:
        if not self._one_at_a_time.locked():
            await self.stop()

    async def _running(self) -> Process:
        if self._bridge is None or self._bridge.process.returncode is not None:
            self._bridge = await launch(
                f"mcp.{self._name}",
                python_module("yanshi_responder.tools.mcp.bridge"),
                env={name: each for name, each in os.environ.items() if "YANSHI_" not in name},
                stdin=PIPE,
                stdout=PIPE,
                limit=_MAX_LINE_BYTES,
                start_new_session=True,
            )
            assert self._bridge.process.stdin is not None
            self._bridge.process.stdin.write(_line(vars(self._server)))
        return self._bridge.process


def _line(value: object) -> bytes:
    return json.dumps(value, default=lambda secret: secret.get_secret_value()).encode() + b"\n"
