"""A webhook client that costs next to nothing, because it shares the cores with the product."""

import asyncio
import json
import re

from yanshi_runtime.http.ports import LOOPBACK
from yanshi_testkit.running.product import HOOK_PATH

_LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)


def encode(payload: object) -> bytes:
    body = json.dumps(payload, ensure_ascii=False).encode()
    head = f"POST {HOOK_PATH} HTTP/1.1\r\nHost: {LOOPBACK}\r\nContent-Type: application/json\r\n"
    return f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body


class Webhook:
    """Keeps one connection alive for each request that is in flight at once."""

    def __init__(self, port: int) -> None:
        self._port = port
        self._idle: list[tuple[asyncio.StreamReader, asyncio.StreamWriter]] = []

    async def post(self, request: bytes) -> bool:
        """Whether the callback was acknowledged."""
        writer = None
        try:
            reader, writer = await self._connection()
            writer.write(request)
            head = await reader.readuntil(b"\r\n\r\n")
            if length := _LENGTH.search(head):
                await reader.readexactly(int(length[1]))
                self._idle.append((reader, writer))
                writer = None
        except (OSError, asyncio.IncompleteReadError):
            return False
        finally:
            if writer:
                writer.close()
        return head.startswith(b"HTTP/1.1 200")

    def close(self) -> None:
        while self._idle:
            self._idle.pop()[1].close()

    async def _connection(self) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        while self._idle:
            reader, writer = self._idle.pop()
            if not reader.at_eof() and not writer.is_closing():
                return reader, writer
            writer.close()
        return await asyncio.open_connection(LOOPBACK, self._port)
