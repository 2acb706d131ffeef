"""Waiting for something that another process does."""

import asyncio
import inspect
import time
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar, overload

T = TypeVar("T")
MAX_PAUSE_S = 0.1


@overload
async def eventually(probe: Callable[[], Awaitable[T | None]], timeout: float = ...) -> T: ...
@overload
async def eventually(probe: Callable[[], T | None], timeout: float = ...) -> T: ...
async def eventually(probe: Callable[[], Any], timeout: float = 30) -> Any:
    """Return the probe's first true result. It may be async, and a failed `assert` is a not yet."""
    started = time.monotonic()
    while True:
        waited = time.monotonic() - started
        try:
            result = probe()
            if inspect.isawaitable(result):
                result = await result
            if result:
                return result
            raise AssertionError(f"still {result!r} after {timeout} s")
        except AssertionError:
            if waited > timeout:
                raise
        await asyncio.sleep(min(0.005 + waited / 20, MAX_PAUSE_S))
