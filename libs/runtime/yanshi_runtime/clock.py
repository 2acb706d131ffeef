"""The time, passed in so that tests can move it."""

import asyncio
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

LONG_AGO = datetime(1970, 1, 1, tzinfo=UTC)
_SAME_MOMENT_S = 0.1


class Clock:
    def now(self) -> datetime:
        return datetime.now(UTC)

    def call_at(self, when: datetime, callback: Callable[[], None]) -> asyncio.TimerHandle:
        # Loop timers round to a millisecond, and must not fire before `when`.
        delay_s = (when - self.now()).total_seconds() + 0.001
        return asyncio.get_running_loop().call_later(delay_s, callback)


class Alarm:
    """Wakes one task at the earliest of the times that it was set to."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._rung = asyncio.Event()
        self._timer: tuple[datetime, asyncio.TimerHandle] | None = None
        self._rings_at_s = 0.0

    def set(self, when: datetime) -> None:
        rings_at_s = time.monotonic() + (when - self._clock.now()).total_seconds()
        if self._timer is not None:
            # After a step of the clock, the earlier time may not be the one that comes sooner.
            if self._timer[0] <= when and self._rings_at_s <= rings_at_s + _SAME_MOMENT_S:
                return
            self._timer[1].cancel()
        self._rings_at_s = rings_at_s
        self._timer = (when, self._clock.call_at(when, self._ring))

    def set_in(self, delay: timedelta) -> None:
        self.set(self._clock.now() + delay)

    async def wait(self, *, at_most: timedelta) -> None:
        self.set_in(at_most)
        await self._rung.wait()
        self._rung.clear()

    def _ring(self) -> None:
        self._timer = None
        self._rung.set()
