"""All that Yanshi does besides answering text, played on accounts of its own during the faults."""

import asyncio
import contextlib
import itertools

from bench.chaos.evidence import Played
from bench.chaos.features.acting import Approvals, Confirmations, Writes
from bench.chaos.features.bots import LarkConnection, TelegramBusiness
from bench.chaos.features.guarded import NewLogin, QuietHours
from bench.chaos.features.hearing import Media, OwnersPoll, Socket
from bench.chaos.features.inbox import Inbox
from bench.chaos.features.remembering import Erasure, History, Learning
from bench.chaos.features.speaking import Commands, Judged, Schedules
from bench.chaos.features.stage import Feature, Stage

_KINDS = (
    *(OwnersPoll, Socket, Media, Judged, Commands, Schedules, QuietHours, NewLogin),
    *(Inbox, Approvals, Writes, Confirmations, Learning, History, Erasure),
    *(TelegramBusiness, LarkConnection),
)


class Features:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._all = [kind(stage) for kind in _KINDS]
        self._calm = asyncio.Event()

    async def set_up(self) -> None:
        await self._stage.set_up()
        for feature in self._all:
            await feature.set_up()

    async def play(self) -> None:
        """Until `calm`, and one round more, so that each has a round that no fault can spoil."""
        await asyncio.gather(*map(self._play, self._all))
        await asyncio.gather(*(feature.finish() for feature in self._all))

    def calm(self) -> None:
        self._stage.product.model.behave()
        self._stage.product.gewe.behave()
        self._calm.set()

    async def results(self) -> dict[str, Played]:
        books, results = await self._stage.books(), {}
        for feature in self._all:
            faults = [fault async for fault in feature.check(books)]
            results[feature.name] = Played(feature.rounds, feature.proven, faults)
        results["their sends"] = self._stage.check_sends(books)
        return results

    async def _play(self, feature: Feature) -> None:
        for number in itertools.count(1):
            is_last = self._calm.is_set()
            await feature.play(number)
            feature.rounds = number
            if is_last:
                return
            # Less often as it goes on, so that they add little to a long run.
            pause_s = feature.every_s * min(1 + number / 10, 3)
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._calm.wait(), pause_s)
