"""Lets bulk work run only when the event loop has nothing better to do."""

import asyncio
import time

_PROBE_S = 0.004
_BUSY_CPU_S = 0.0005
_LEAST_OFTEN_S = 0.25

_last_chunk_at = 0.0


async def wait_for_idle_loop() -> None:
    """Waits for an idle event loop. Call it before each chunk of bulk work, to delay no reply.

    Chunks go one at a time, and a loop that is never idle still takes a few each second.
    """
    global _last_chunk_at
    began = time.monotonic()
    while True:
        spent, seen = time.thread_time(), _last_chunk_at
        await asyncio.sleep(_PROBE_S)
        is_idle = time.thread_time() - spent < _BUSY_CPU_S
        waited_s = time.monotonic() - max(began, seen)
        if seen == _last_chunk_at and (is_idle or waited_s > _LEAST_OFTEN_S):
            _last_chunk_at = time.monotonic()
            return
