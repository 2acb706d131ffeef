"""Each group's counts of the owner's part, fetched from ingest and kept in memory for a while."""

import contextlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from yanshi_contracts.ingest.participation import CountParticipation, Participation
from yanshi_judge.chats.store import ChatKey, place
from yanshi_judge.participation.estimate import is_enough
from yanshi_runtime.errors import Outage

_KEPT_FOR = timedelta(minutes=10)
_KEPT_WHILE_FEW = timedelta(minutes=1)
"""So that an import, or the owner's first lines, soon count."""


@dataclass(frozen=True)
class _Kept:
    participation: Participation
    at: datetime

    def is_fresh(self, now: datetime) -> bool:
        return abs(now - self.at) < (
            _KEPT_FOR if is_enough(self.participation) else _KEPT_WHILE_FEW
        )


class ParticipationCounts:
    def __init__(self, ask: Callable[[CountParticipation], Awaitable[Participation]]) -> None:
        self._ask = ask
        self._kept: dict[ChatKey, _Kept] = {}

    async def of(self, key: ChatKey, now: datetime) -> Participation:
        """Returns the group's counts, which are empty while ingest does not answer."""
        if (kept := self._kept.get(key)) and kept.is_fresh(now):
            return kept.participation
        for stale in [other for other, each in self._kept.items() if not each.is_fresh(now)]:
            del self._kept[stale]
        # A `forget` during the request replaces the dictionary, so the answer is not kept.
        store, participation = self._kept, Participation()
        with contextlib.suppress(Outage):
            participation = await self._ask(CountParticipation(**place(key)))
        store[key] = _Kept(participation, now)
        return participation

    def forget(self) -> None:
        """Drops all counts, since some are of a person whose words were withdrawn."""
        self._kept = {}
