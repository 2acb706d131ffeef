"""A long-running process: its event loop, its port and its signals."""

import asyncio
import contextlib
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Awaitable, Callable

from yanshi_runtime.errors import Outage, SetupError
from yanshi_runtime.service.imports import leave_unused_modules_out

_PORT_WAIT_S = 2


def run_until_stopped(
    main: Callable[[asyncio.Event], Awaitable[None]], *, supervised: bool = False
) -> None:
    """Runs `main` on an event loop, with an event that SIGTERM and Ctrl-C set."""

    async def with_signals() -> None:
        loop, stop = asyncio.get_running_loop(), asyncio.Event()

        def ask_to_stop(*_: object) -> None:
            loop.call_soon_threadsafe(stop.set)

        def watch_supervisor() -> None:
            # The pipe closes when the supervisor asks us to stop, and also when it is killed.
            os.read(sys.stdin.fileno(), 1)
            with contextlib.suppress(RuntimeError):
                ask_to_stop()

        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, ask_to_stop)
        if supervised:
            threading.Thread(target=watch_supervisor, daemon=True).start()
        await main(stop)

    leave_unused_modules_out()
    _allow_many_sockets()
    try:
        if sys.platform == "win32":
            asyncio.run(with_signals())
        else:
            import uvloop

            uvloop.run(with_signals())
    except Outage as error:
        raise SetupError("cli.running.start_again", cause=error.phrase) from None


def listen(host: str, port: int, *, option: str = "--port") -> socket.socket:
    """Opens the port, and waits a moment if a killed run is still letting go of it.

    `option` is what a refusal tells the user to change.
    """
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    deadline = time.monotonic() + _PORT_WAIT_S
    while True:
        try:
            return socket.create_server((host, port), family=family, backlog=2048)
        except OSError as error:
            if time.monotonic() > deadline:
                cause = str(error.strerror).partition(" (")[0]
                raise SetupError(
                    "cli.running.cannot_listen", host=host, port=port, cause=cause, option=option
                ) from None
            time.sleep(0.1)


def _allow_many_sockets() -> None:
    """Raises the limit on open files: each waiting turn holds a socket, and macOS allows 256."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 10_240)), hard))
