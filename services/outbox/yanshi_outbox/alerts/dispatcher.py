"""Tells the owner outside WeChat, through Apprise, once for each cause."""

import json
from collections.abc import Sequence
from datetime import timedelta
from functools import partial

from pydantic import SecretStr

from yanshi_contracts.outbox.alerts import OwnerAlerted
from yanshi_outbox.tables import alerts
from yanshi_runtime.database.jobs import Job
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import Tombstones
from yanshi_runtime.processes.run import run_in_subprocess
from yanshi_runtime.service.context import ServiceContext
from yanshi_runtime.telemetry.logs import Log

_TRY_FOR = timedelta(hours=1)
_TRY_EVERY = timedelta(minutes=2)
_TIMEOUT_S = 60

log = Log("yanshi.outbox")


class Alerts:
    def __init__(self, context: ServiceContext) -> None:
        self._context = context
        self._urls = context.settings.alert_urls
        self._jobs = None
        if self._urls:
            self._jobs = context.jobs(alerts, limit=2, longest_wait=_TRY_EVERY, may_reopen=True)
            context.work(self._jobs, self._deliver, self._end, grace_s=10)

    def add(self, tx: Tx, events: Sequence[OwnerAlerted]) -> None:
        tombstones = Tombstones.load(tx)
        rows = [
            event.model_dump()
            | {"id": f"{event.account}/{event.cause}"}
            | ({"due_at": event.at} if self._urls else {"outcome": "alert_urls is not set"})
            for event in events
            if not tombstones.covers(event.account, event.people, event.at)
        ]
        for account, cause in tx.insert_new(alerts, rows, "account", "cause"):
            what = cause.partition(":")[0]
            tx.after_commit(partial(log.warning, "owner.alerted", account=account, cause=what))
        if self._jobs is not None:
            self._jobs.wake(tx)

    def add_own(
        self,
        tx: Tx,
        account: str,
        what: str,
        title: str,
        body: str,
        *,
        occasion: str = "",
        people: tuple[str, ...] = (),
    ) -> None:
        now = self._context.clock.now()
        cause = f"{what}:{occasion or now.isoformat()}"
        self.add(
            tx,
            [
                OwnerAlerted(
                    account=account, cause=cause, title=title, body=body, people=people, at=now
                )
            ],
        )

    async def _deliver(self, alert: Job) -> None:
        write, now = self._context.database.write_when_up, self._context.clock.now()
        if alert.at <= self._context.restored_at or not alert.title:
            await write(lambda tx: self._end(tx, alert, "it was restored from a backup, or erased"))
        elif await notify(self._urls, alert.title, alert.body):
            await write(lambda tx: self._end(tx, alert, "sent"))
        elif now - alert.at > _TRY_FOR:
            await write(lambda tx: self._end(tx, alert, "no address in alert_urls took it"))
        elif (jobs := self._jobs) is not None:
            await write(lambda tx: jobs.release(tx, alert, due_at=now + _TRY_EVERY))

    def _end(self, tx: Tx, alert: Job, outcome: str) -> None:
        if self._jobs is not None:
            self._jobs.release(tx, alert, outcome=outcome)


async def notify(urls: Sequence[SecretStr], title: str, body: str) -> bool:
    """In a child: Apprise loads a hundred plugins, and Python would never let go of them."""
    given = {
        "urls": [url.get_secret_value() for url in urls],
        "title": title,
        "body": body or title,
    }
    notifier = "yanshi_outbox.alerts.notifier"
    return (
        await run_in_subprocess(notifier, json.dumps(given).encode(), timeout_s=_TIMEOUT_S)
        is not None
    )
