"""What a service's restore hook is given. The hook edits the backup's copy of its tables."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Protocol, TypeVar

from yanshi_contracts.outbox.endpoints import AccountIdentified
from yanshi_runtime.database.transaction import Tx

T = TypeVar("T")

MAX_HORIZON_LEAD = timedelta(minutes=5)
"""How far a hook may move the horizon past the time of the restore."""


class ReadReplaced(Protocol):
    """Reads the service's data that the restore replaces. Gives None where that data is lost."""

    def __call__(self, query: Callable[[Tx], T], /) -> T | None: ...


@dataclass
class Restore:
    """One restore, which the hooks see in turn."""

    paused: bool
    """Whether Yanshi is to come back paused."""
    horizon: datetime
    """Nothing dated or due up to this is acted on. A hook may move it later."""
    newer_logins: list[AccountIdentified] = field(default_factory=list)
    """The logins that the outbox's hook kept in place of the backup's."""


RestoreHook = Callable[[Tx, ReadReplaced, Restore], None]
