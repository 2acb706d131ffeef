"""Tells the owner of a full disk or a lost database: first the alert, and its record later."""

import asyncio
from datetime import timedelta

from yanshi_contracts.outbox.storage import ReportStorageFault, StorageFaultNoted
from yanshi_outbox.alerts.dispatcher import notify
from yanshi_outbox.tables import alerts
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.settings.accounts import SANDBOX
from yanshi_runtime.settings.root import Settings

_TITLE = "偃师存不了数据了"
_BODY = "磁盘满了，或者数据库丢失、损坏。在修好之前，新消息可能收不到。"
_AT_MOST_EVERY = timedelta(hours=1)
_TRIES = 5
_TRY_EVERY_S = 120


class StorageAlerts:
    def __init__(self, settings: Settings, database: Database, clock: Clock) -> None:
        self._urls = settings.alert_urls
        self._accounts = [name for name in settings.accounts if name != SANDBOX] or [SANDBOX]
        self._database = database
        self._clock = clock
        self._problem = ""
        self._reported = asyncio.Event()

    async def note(self, report: ReportStorageFault) -> StorageFaultNoted:
        self._problem = report.problem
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
                await self._tell(f"{_BODY}\n{self._problem}")
            self._reported.clear()

    async def _tell(self, body: str) -> None:
        now = self._clock.now()
        cause = f"storage:{now.isoformat()}"
        alert = {"cause": cause, "title": _TITLE, "body": body, "people": [], "at": now}
        alert["outcome"] = await self._deliver(body)
        rows = [alert | {"id": f"{name}/{cause}", "account": name} for name in self._accounts]
        await self._database.write_when_up(lambda tx: tx.insert_new(alerts, rows))

    async def _deliver(self, body: str) -> str:
        """Return `sent`, or why not."""
        if not self._urls:
            return "alert_urls is not set"
        for _ in range(_TRIES):
            if await notify(self._urls, _TITLE, body):
                return "sent"
            await asyncio.sleep(_TRY_EVERY_S)
        return "no address in alert_urls took it"
