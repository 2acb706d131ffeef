"""Real proxies on loopback: tiny-proxy for SOCKS5, and proxy.py for HTTP.

Each takes every name under `.test` for loopback, and refuses any other. Nothing else resolves
those names, so a call that arrives has come through the proxy.
"""

import asyncio
import socket
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from proxy.http.parser import HttpParser
from proxy.http.proxy import HttpProxyBasePlugin

from yanshi_runtime.http.ports import LOOPBACK, free_port
from yanshi_testkit.servers.program import Program
from yanshi_testkit.waiting import eventually

_ASKED_FOR = "asked for "


@dataclass(frozen=True)
class RealProxy:
    url: str
    _program: Program

    def hosts(self) -> set[str]:
        """Returns the hosts that it was asked to reach."""
        lines = self._program.output().splitlines()
        return {line.removeprefix(_ASKED_FOR) for line in lines if line.startswith(_ASKED_FOR)}


def behind_proxy(url: str, name: str) -> str:
    return url.replace(LOOPBACK, f"{name}.test")


@asynccontextmanager
async def real_proxy(kind: Literal["socks", "http"], folder: Path) -> AsyncIterator[RealProxy]:
    port = free_port()
    command = [sys.executable, "-m", __name__, str(port)]
    if kind == "http":
        command = [sys.executable, "-m", "proxy", f"--port={port}", f"--hostname={LOOPBACK}"]
        command += ["--num-workers=1", "--num-acceptors=1", f"--plugins={__name__}.TestNames"]
        command += [f"--{each}-dir={folder}" for each in ("data", "cache", "ca-cert")]
    program = Program(command, folder / f"{kind}-proxy.log")
    program.start()

    def is_up() -> bool:
        program.check_running()
        with suppress(OSError), socket.create_connection((LOOPBACK, port)):
            return True
        return False

    try:
        await eventually(is_up, 60)
        yield RealProxy(f"{kind}://{LOOPBACK}:{port}", program)
    finally:
        await program.kill()


def _resolve(host: str) -> str:
    print(f"{_ASKED_FOR}{host}", flush=True)
    if not host.endswith(".test"):
        raise OSError("Only names under .test are served.")
    return LOOPBACK


class TestNames(HttpProxyBasePlugin):
    def resolve_dns(self, host: str, port: int) -> tuple[str, None]:
        return _resolve(host), None

    def handle_client_request(self, request: HttpParser) -> HttpParser:
        # proxy.py adds this header by itself, and repeats it if the client wrote it in lower case.
        request.del_header(b"content-length")
        return request


async def _serve_socks(port: int) -> None:
    import anyio
    from tiny_proxy import Socks5ProxyHandler  # type: ignore[import-untyped]

    connect = anyio.connect_tcp

    async def connect_to_test_name(remote_host: str, remote_port: int) -> Any:
        return await connect(_resolve(remote_host), remote_port)

    listener = await anyio.create_tcp_listener(local_host=LOOPBACK, local_port=port)
    anyio.connect_tcp = connect_to_test_name  # type: ignore[assignment]
    await listener.serve(Socks5ProxyHandler().handle)


if __name__ == "__main__":
    asyncio.run(_serve_socks(int(sys.argv[1])))
