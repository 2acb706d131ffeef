"""How many items wait for the owner."""

from prometheus_client import Gauge

from yanshi_contracts.judge.owner.inbox import Closing, ItemKind
from yanshi_judge.inbox import store
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.settings.root import Settings
from yanshi_runtime.telemetry.counting import from_zero

open_items = Gauge("yanshi_inbox_open", "Items that wait for the owner.", ["account", "kind"])


def measure(tx: Tx, settings: Settings) -> None:
    from_zero(store.opened, settings.accounts, tuple(ItemKind))
    from_zero(store.closed, settings.accounts, tuple(Closing))
    counts = store.open_counts(tx)
    for account in settings.accounts:
        for kind in ItemKind:
            open_items.labels(account, kind).set(counts.get((account, kind), 0))
