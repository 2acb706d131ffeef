"""Work that can never succeed is kept with its error, so that it blocks nothing else."""

import hashlib
from datetime import datetime

from prometheus_client import Counter
from sqlalchemy import delete, func, select

from yanshi_runtime.clock import Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.tables import set_aside
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import describe
from yanshi_runtime.telemetry.logs import Log

log = Log("yanshi.set_aside")
counted = Counter("yanshi_set_aside", "Events and jobs that could never be handled.", ["what"])


class FailedEvents:
    """Records the events of one subject whose handler raised."""

    def __init__(
        self, database: Database, clock: Clock, subject: str, *, never_set_aside: bool
    ) -> None:
        self._database = database
        self._clock = clock
        self._subject = subject
        self.never_set_aside = never_set_aside
        """Whether a failed event stays unacknowledged, and is delivered until it succeeds."""

    async def record(self, payload: str, error: Exception) -> None:
        now = self._clock.now()
        await self._database.write(
            lambda tx: set_aside_item(
                tx, self._subject, payload, error, now, retrying=self.never_set_aside
            )
        )

    async def clear(self, payloads: list[str]) -> None:
        """Forget the earlier failures of events that have now been handled."""
        keys = [_key(self._subject, payload) for payload in payloads]
        cleared = delete(set_aside).where(set_aside.c.key.in_(keys))
        await self._database.write(lambda tx: tx.execute(cleared))


def set_aside_item(
    tx: Tx, what: str, payload: str, error: Exception, now: datetime, *, retrying: bool = False
) -> None:
    key = _key(what, payload)
    row = {"key": key, "what": what, "error": describe(error), "payload": payload, "at": now}
    if tx.insert_new(set_aside, [row | {"retrying": retrying}], "key"):
        tx.after_commit(counted.labels(what).inc)
        tx.after_commit(lambda: log.bug("set_aside", error, what=what, key=key))


def count_retrying(tx: Tx) -> int:
    return tx.count(set_aside, set_aside.c.retrying)


def set_aside_report(tx: Tx) -> list[str]:
    groups = (set_aside.c.what, set_aside.c.error, set_aside.c.retrying)
    counts = tx.rows(select(*groups, func.count()).group_by(*groups).limit(20))
    return [
        f"{count} {'failing and being retried' if retrying else 'set aside'} from {what}: {error}"
        for what, error, retrying, count in counts
    ]


def _key(what: str, payload: str) -> str:
    return hashlib.sha256(f"{what} {payload}".encode()).hexdigest()
