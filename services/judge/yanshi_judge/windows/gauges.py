"""How long the judge's slowest chats have waited."""

from datetime import datetime

from prometheus_client import Gauge
from sqlalchemy import func, select

from yanshi_judge.tables import waiting
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.settings.root import Settings

oldest_window = Gauge(
    "yanshi_oldest_open_window_seconds", "Age of the oldest open window, or 0.", ["account"]
)

_OPEN_SINCE = select(waiting.c.account, func.min(waiting.c.waiting_since).label("since")).group_by(
    waiting.c.account
)


def measure(tx: Tx, settings: Settings, now: datetime) -> None:
    open_since = {row.account: row.since for row in tx.rows(_OPEN_SINCE)}
    for account in settings.accounts:
        oldest_window.labels(account).set((now - open_since.get(account, now)).total_seconds())
