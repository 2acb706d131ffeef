"""Has the owner told when a service's disk is full, or its database is lost. It writes nothing."""

import asyncio
from contextlib import suppress

from yanshi_contracts.common.base import Service
from yanshi_contracts.outbox.storage import ReportStorageFault
from yanshi_runtime.database.base import Database
from yanshi_runtime.errors import Outage
from yanshi_runtime.messaging.bus import Bus
from yanshi_runtime.telemetry.logs import Log

_REPORT_EVERY_S = 30
_ASK_AGAIN_AFTER_S = 1

log = Log("yanshi.database")


async def watch_storage(service: Service, database: Database, bus: Bus) -> None:
    while True:
        problem = await database.next_fault()
        log.warning("storage.failing", service=service, error=str(problem))
        report = ReportStorageFault(service=service, problem=str(problem), problem_phrase=problem)
        await _report(bus, report)
        await asyncio.sleep(_REPORT_EVERY_S)


async def _report(bus: Bus, report: ReportStorageFault) -> None:
    while True:
        with suppress(Outage):
            await bus.ask(report)
            return
        await asyncio.sleep(_ASK_AGAIN_AFTER_S)
