"""How long the judge's slowest chats have waited."""

from datetime import datetime

from prometheus_client import Gauge

from yanshi_judge.windows import store
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.settings.root import Settings

oldest_window = Gauge(
    "yanshi_oldest_open_window_seconds", "Age of the oldest open window, or 0.", ["account"]
)


def measure(tx: Tx, settings: Settings, now: datetime) -> None:
    open_since = store.open_since(tx)
    for account in settings.accounts:
        oldest_window.labels(account).set((now - open_since.get(account, now)).total_seconds())
