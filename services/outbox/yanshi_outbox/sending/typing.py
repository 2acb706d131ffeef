"""Shows a chat that the twin is typing, while a paced bubble waits for its time."""

import contextlib
from collections.abc import Mapping

from yanshi_channels.driving.base import FAILURES, Driver
from yanshi_contracts.judge.turns import MaySend
from yanshi_runtime.errors import Outage
from yanshi_runtime.messaging.bus import Bus
from yanshi_runtime.service.tasks import detach


class TypingShower:
    def __init__(self, bus: Bus, drivers: Mapping[str, Driver]) -> None:
        self._bus = bus
        self._drivers = drivers

    def start(self, account: str, chat: str, bubble: MaySend) -> None:
        """Begins to show it. The send neither waits for this, nor suffers if it fails."""
        driver = self._drivers[account]
        if driver.shows_typing and not driver.login.state.offline:
            detach(self._show(driver, chat, bubble))

    async def _show(self, driver: Driver, chat: str, bubble: MaySend) -> None:
        with contextlib.suppress(Outage, *FAILURES):
            permission = await self._bus.ask(bubble)
            if permission.refusal is None:
                await driver.show_typing(chat, permission.topic)
