"""Lets one replica at a time change an index, so that no item is embedded and paid for twice."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from uuid import uuid4

from yanshi_memory.index.store import IndexProgress
from yanshi_runtime.database.base import LEASE, Database
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import Outage
from yanshi_runtime.service.tasks import cancel_all


class IndexLease:
    def __init__(self, database: Database, progress: IndexProgress) -> None:
        self._database = database
        self._progress = progress
        self._holder = uuid4().hex

    @asynccontextmanager
    async def taken(self) -> AsyncIterator[bool]:
        """Gives False while another replica has the lease."""
        if not self._database.has_replicas:
            yield True
        elif not await self._database.write(self.renew):
            yield False
        else:
            renewing = asyncio.create_task(self._keep_renewing())
            try:
                yield True
            finally:
                await cancel_all([renewing])
                with suppress(Outage):
                    await self._database.write(lambda tx: self._progress.release(tx, self._holder))

    def renew(self, tx: Tx) -> bool:
        """False if another replica has taken the lease."""
        if not self._database.has_replicas:
            return True
        return self._progress.lease(tx, self._holder, self._database.now_ms)

    async def _keep_renewing(self) -> None:
        while True:
            await asyncio.sleep(LEASE.total_seconds() / 4)
            with suppress(Outage):
                await self._database.write(self.renew)
