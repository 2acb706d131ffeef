"""Tasks that nobody awaits, and how to end them."""

import asyncio
from collections.abc import Collection, Coroutine
from typing import Any

_running: set[asyncio.Task[None]] = set()


def detach(work: Coroutine[Any, Any, None]) -> None:
    """Starts a task and keeps it alive, since the event loop holds only weak references."""
    task = asyncio.create_task(work)
    _running.add(task)
    task.add_done_callback(_running.discard)


async def cancel_all(tasks: Collection[asyncio.Task[Any]]) -> None:
    # Again and again, because Python 3.11's `wait_for` can swallow a cancellation.
    while unfinished := [task for task in tasks if task.cancel()]:
        await asyncio.wait(unfinished, timeout=0.5)
