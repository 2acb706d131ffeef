"""Work that can never succeed is kept with its error, so that it blocks nothing else."""

import hashlib
from datetime import datetime

from prometheus_client import Counter
from sqlalchemy import func, select

from yanshi_runtime.database.tables import set_aside
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import describe
from yanshi_runtime.logs import Log

log = Log("yanshi.set_aside")
counted = Counter("yanshi_set_aside", "Events and jobs that could never be handled.", ["what"])


def put_aside(tx: Tx, what: str, payload: str, error: Exception, now: datetime) -> None:
    key = hashlib.sha256(f"{what} {payload}".encode()).hexdigest()
    row = {"key": key, "what": what, "error": describe(error), "payload": payload, "at": now}
    if tx.insert_new(set_aside, [row], "key"):
        tx.after_commit(counted.labels(what).inc)
        tx.after_commit(lambda: log.bug("set_aside", error, what=what, key=key))


def set_aside_report(tx: Tx) -> list[str]:
    groups = (set_aside.c.what, set_aside.c.error)
    return [
        f"{count} set aside from {what}: {error}"
        for what, error, count in tx.rows(select(*groups, func.count()).group_by(*groups).limit(20))
    ]
