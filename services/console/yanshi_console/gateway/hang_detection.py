"""Tells a service that hangs from one that is only slow, so that no page waits long for it."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from contextvars import ContextVar

from yanshi_contracts.common.base import Service

is_for_a_page = ContextVar("is_for_a_page", default=False)
"""Set while a page reads. A script's call, and any write, waits its full time."""


class HangDetector:
    suspect_after_s = 1.0
    probe_s = 2.0
    probe_again_s = 0.3

    def __init__(self, probe: Callable[[Service], Awaitable[object]]) -> None:
        self._probe = probe
        self._hung: set[Service] = set()

    @asynccontextmanager
    async def deadline(self, service: Service, timeout_s: float) -> AsyncIterator[None]:
        """Times a call out, and for a page does so early if a probe gets no answer either."""
        async with asyncio.timeout(timeout_s) as deadline:
            watch = None
            if is_for_a_page.get():
                watch = asyncio.create_task(self._watch(service, deadline))
            try:
                yield
            finally:
                if watch:
                    watch.cancel()
        self._hung.discard(service)

    async def _watch(self, service: Service, deadline: asyncio.Timeout) -> None:
        is_known = service in self._hung
        await asyncio.sleep(0 if is_known else self.suspect_after_s)
        try:
            async with asyncio.timeout(self.probe_again_s if is_known else self.probe_s):
                await self._probe(service)
        except TimeoutError:
            self._hung.add(service)
            if not deadline.expired():
                deadline.reschedule(0)
        else:
            self._hung.discard(service)
