"""Tells the owner outside the chat app, through Apprise, once for each cause."""

import json
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from functools import partial

from pydantic import SecretStr

from yanshi_contracts.common.words import Phrase, say
from yanshi_contracts.outbox.alerts import OwnerAlerted
from yanshi_outbox.alerts import store
from yanshi_outbox.tables import AlertRow
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.jobs import Jobs
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import Tombstones
from yanshi_runtime.processes.run import run_in_subprocess
from yanshi_runtime.telemetry.logs import Log

_TRY_FOR = timedelta(hours=1)
TRY_EVERY = timedelta(minutes=2)
_TIMEOUT_S = 60

log = Log("yanshi.outbox")


class Alerts:
    """Stores alerts, and delivers each. Without `alert_urls` it has no `jobs`, and only stores."""

    def __init__(
        self,
        *,
        urls: Sequence[SecretStr],
        database: Database,
        clock: Clock,
        restored_at: Callable[[], datetime],
        jobs: Jobs[AlertRow] | None,
    ) -> None:
        self._urls = urls
        self._database = database
        self._clock = clock
        self._restored_at = restored_at
        self._jobs = jobs

    def add(self, tx: Tx, events: Sequence[OwnerAlerted]) -> None:
        tombstones = Tombstones.load(tx)
        kept = [
            each for each in events if not tombstones.covers(each.account, each.people, each.at)
        ]
        outcome = None if self._urls else say("en", "outbox.alerts.no_urls")
        for account, cause in store.add(tx, kept, outcome=outcome):
            what = cause.partition(":")[0]
            tx.after_commit(partial(log.warning, "owner.alerted", account=account, cause=what))
        if self._jobs is not None:
            self._jobs.wake(tx)

    def add_own(
        self,
        tx: Tx,
        account: str,
        what: str,
        title: Phrase,
        body: Phrase,
        *,
        occasion: str = "",
        people: tuple[str, ...] = (),
    ) -> None:
        """Adds an alert of the outbox's own, once for each `occasion` if one is given."""
        now = self._clock.now()
        cause = f"{what}:{occasion or now.isoformat()}"
        self.add(tx, [OwnerAlerted.worded(account, cause, title, body, at=now, people=people)])

    async def deliver(self, alert: AlertRow) -> None:
        write, now = self._database.write_when_up, self._clock.now()
        if alert.at <= self._restored_at() or not alert.title:
            await write(lambda tx: self.end(tx, alert, say("en", "outbox.alerts.outdated")))
        elif await notify(self._urls, alert.title, alert.body):
            await write(lambda tx: self.end(tx, alert, store.SENT))
        elif now - alert.at > _TRY_FOR:
            await write(lambda tx: self.end(tx, alert, say("en", "outbox.alerts.not_taken")))
        elif (jobs := self._jobs) is not None:
            await write(lambda tx: jobs.release(tx, alert, due_at=now + TRY_EVERY))

    def end(self, tx: Tx, alert: AlertRow, outcome: str) -> None:
        if self._jobs is not None:
            self._jobs.release(tx, alert, outcome=outcome)


async def notify(urls: Sequence[SecretStr], title: str, body: str) -> bool:
    """Sends an alert from a child process, since Apprise's hundred plugins never unload."""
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
