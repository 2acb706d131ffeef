"""Speaks MCP to one server, in a process of its own, with a line of JSON in and a line out.

So the SDK's memory is given back, a flood stays here, and the server goes when Yanshi does, however
that ends: this process leads a group, and kills it once its own input closes.
"""

import asyncio
import contextlib
import json
import os
import signal
import sys
import threading
import time
import traceback
from asyncio.subprocess import PIPE
from collections.abc import AsyncIterator
from typing import Any, NoReturn

from yanshi_runtime.processes.launcher import launch

_MAX_MESSAGE_BYTES = 4 * 2**20
_MAX_TOOLS = 100
_GRACE_S = 0.3


def _end() -> NoReturn:
    if sys.platform != "win32":
        os.killpg(0, signal.SIGTERM)
        time.sleep(_GRACE_S)
        os.killpg(0, signal.SIGKILL)
    os._exit(1)


@contextlib.asynccontextmanager
async def _stdio(command: list[str], env: dict[str, str]) -> AsyncIterator[tuple[Any, Any]]:
    """Starts a server and yields its streams. The SDK's way leaves the group, and has no limit."""
    import anyio
    from mcp.client.stdio import get_default_environment
    from mcp.shared.message import SessionMessage
    from mcp.types import jsonrpc_message_adapter

    # Its errors join this process's own, which the responder keeps.
    child = await launch(
        "mcp",
        command,
        env=get_default_environment() | env,
        stdin=PIPE,
        stdout=PIPE,
        stderr=None,
        limit=_MAX_MESSAGE_BYTES,
    )
    server = child.process
    heard, incoming = anyio.create_memory_object_stream[SessionMessage](0)
    outgoing, to_say = anyio.create_memory_object_stream[SessionMessage](0)

    async def listen() -> None:
        assert server.stdout is not None
        with contextlib.suppress(ValueError):
            async for line in server.stdout:
                # Servers print banners.
                with contextlib.suppress(ValueError):
                    await heard.send(SessionMessage(jsonrpc_message_adapter.validate_json(line)))
        _end()

    async def speak() -> None:
        assert server.stdin is not None
        async for each in to_say:
            line = each.message.model_dump_json(by_alias=True, exclude_unset=True)
            server.stdin.write(f"{line}\n".encode())

    async with anyio.create_task_group() as group:
        group.start_soon(listen)
        group.start_soon(speak)
        yield incoming, outgoing


def _http(url: str, headers: dict[str, str]) -> Any:
    from mcp.client.streamable_http import streamable_http_client

    from yanshi_runtime.http.client import http_client
    from yanshi_runtime.http.proxies import proxy_beyond_local_network

    client = http_client(proxy_beyond_local_network, max_bytes=_MAX_MESSAGE_BYTES)
    client.headers.update(headers)
    return streamable_http_client(url, http_client=client)


async def _answer(client: Any, request: dict[str, Any]) -> dict[str, Any]:
    if "tool" in request:
        result = await client.call_tool(request["tool"], request["arguments"])
        text = "\n".join(getattr(part, "text", f"[{part.type}]") for part in result.content)
        text = text or json.dumps(result.structured_content, ensure_ascii=False)
        return {"text": text[: request["max_chars"] + 1], "failed": result.is_error}
    page = await client.list_tools()
    tools = list(page.tools)
    while page.next_cursor and len(tools) < _MAX_TOOLS:
        page = await client.list_tools(cursor=page.next_cursor)
        tools += page.tools
    return {"tools": [[t.name, t.description or "", t.input_schema] for t in tools[:_MAX_TOOLS]]}


async def _serve() -> None:
    loop, requests = asyncio.get_running_loop(), asyncio.Queue[dict[str, Any]]()

    def listen() -> None:
        for line in sys.stdin.buffer:
            loop.call_soon_threadsafe(requests.put_nowait, json.loads(line))
        _end()

    threading.Thread(target=listen, daemon=True).start()
    from mcp import Client

    server = await requests.get()
    if server["url"]:
        transport = _http(server["url"], server["headers"])
    else:
        transport = _stdio(server["command"], server["env"])
    async with Client(transport) as client:
        while True:
            print(json.dumps(await _answer(client, await requests.get())), flush=True)


if __name__ == "__main__":
    # A handler, since a child would inherit "ignore".
    signal.signal(signal.SIGTERM, lambda *_: None)
    try:
        asyncio.run(_serve())
    except Exception:
        traceback.print_exc()
    finally:
        _end()
