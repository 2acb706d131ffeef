"""Tells the owner of a full disk or a lost database: first the alert, and its record later."""

import asyncio
from datetime import timedelta

from yanshi_contracts.common.words import Phrase, phrase, say, verbatim
from yanshi_contracts.outbox.alerts import OwnerAlerted
from yanshi_contracts.outbox.storage import ReportStorageFault, StorageFaultNoted
from yanshi_outbox.alerts import store
from yanshi_outbox.alerts.dispatcher import notify
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.settings.accounts import SANDBOX
from yanshi_runtime.settings.root import Settings

_AT_MOST_EVERY = timedelta(hours=1)
_TRIES = 5
_TRY_EVERY_S = 120


class StorageAlerts:
    def __init__(self, settings: Settings, database: Database, clock: Clock) -> None:
        self._urls = settings.alert_urls
        self._accounts = [name for name in settings.accounts if name != SANDBOX] or [SANDBOX]
        self._database = database
        self._clock = clock
        self._problem = verbatim("")
        self._reported = asyncio.Event()

    async def note(self, report: ReportStorageFault) -> StorageFaultNoted:
        self._problem = report.problem_phrase or verbatim(report.problem)
        self._reported.set()
        return StorageFaultNoted()

    async def run(self) -> None:
        told_at = None
        while True:
            await self._reported.wait()
            now = self._clock.now()
            # All services report one full disk, again and again.
            if told_at is None or abs(now - told_at) >= _AT_MOST_EVERY:
                told_at = now
                await self._tell(self._problem)
            self._reported.clear()

    async def _tell(self, problem: Phrase) -> None:
        now = self._clock.now()
        title = phrase("outbox.alerts.storage.title")
        body = phrase("outbox.alerts.storage.body", problem=problem)
        alerts = [
            OwnerAlerted.worded(name, f"storage:{now.isoformat()}", title, body, at=now)
            for name in self._accounts
        ]
        outcome = await self._deliver(alerts[0])
        await self._database.write_when_up(lambda tx: store.add(tx, alerts, outcome=outcome))

    async def _deliver(self, alert: OwnerAlerted) -> str:
        """Return `sent`, or why not."""
        if not self._urls:
            return say("en", "outbox.alerts.no_urls")
        for _ in range(_TRIES):
            if await notify(self._urls, alert.title, alert.body):
                return store.SENT
            await asyncio.sleep(_TRY_EVERY_S)
        return say("en", "outbox.alerts.not_taken")
