"""The database as services see it."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar

from pydantic_core import from_json
from sqlalchemy import ColumnElement

from yanshi_contracts.common.words import Phrase
from yanshi_runtime.database.transaction import Tx, dump_json
from yanshi_runtime.errors import Outage
from yanshi_runtime.service.moments import get_moment, set_moment

T = TypeVar("T")

LEASE = timedelta(seconds=5)
"""How long a dead or frozen worker keeps its jobs and its locks."""

_WRITABLE = "writable again"
_LONG_REST = timedelta(seconds=30)

ENGINE_OPTIONS: dict[str, Any] = {
    "hide_parameters": True,
    "json_serializer": dump_json,
    "json_deserializer": from_json,
}


class Database(ABC):
    """A service's database. Every call raises `Outage` while the database is down or full.

    A write is one transaction. So is a read on SQLite; on PostgreSQL each statement of a read sees
    the newest commits.
    """

    has_replicas: bool
    """Whether other processes may be writing to the same tables."""
    now_ms: ColumnElement[int]
    """The database's own clock."""

    def __init__(self) -> None:
        self._has_faulted = False
        """Whether a fault was met, and no check of readiness has passed since."""
        self._unreported_fault = asyncio.Queue[Phrase](maxsize=1)

    async def next_fault(self) -> Phrase:
        """Wait for what only the owner can mend: a full disk, or a lost or damaged database."""
        return await self._unreported_fault.get()

    def _fault(self, problem: Phrase) -> Outage:
        """Note such a fault, and return the error to raise."""
        self._has_faulted = True
        if self._unreported_fault.empty():
            self._unreported_fault.put_nowait(problem)
        return Outage(problem)

    async def ready(self) -> None:
        """Raise `Outage` unless the database answers and, after a fault, takes a write again."""
        if self._has_faulted:
            await self.write(lambda tx: set_moment(tx, _WRITABLE, datetime.now(UTC)))
            self._has_faulted = False
        else:
            await self.read(lambda tx: get_moment(tx, _WRITABLE))

    @abstractmethod
    async def read(self, work: Callable[[Tx], T]) -> T: ...

    @abstractmethod
    async def write(self, work: Callable[[Tx], T]) -> T:
        """Returns once the change is on disk."""

    async def write_unsynced(self, work: Callable[[Tx], T]) -> T:
        """Commits, and may return before the change is on disk, so that the next step can begin.

        It suits a change that its cause would make again after a power cut: await `synced`
        before acknowledging that cause. Any later `write` takes this change to disk with it.
        """
        return await self.write(work)

    async def synced(self) -> None:
        """Returns once all that was committed so far is on disk."""
        return

    @abstractmethod
    async def scrub(self) -> None:
        """Remove what is left of deleted rows from the files, as far as the database allows."""

    @abstractmethod
    async def close(self) -> None: ...

    def rest(self, usual: timedelta, *, is_idle: bool) -> timedelta:
        """How long a sweep may sleep. Only another replica can leave work behind unannounced."""
        return _LONG_REST if is_idle and not self.has_replicas else usual

    async def write_when_up(self, work: Callable[[Tx], T]) -> T:
        """Outlast an outage, for a result that cannot be had again.

        A commit whose answer was lost is run a second time, so `work` must allow that.
        """
        while True:
            try:
                return await self.write(work)
            except Outage:
                await asyncio.sleep(0.25)
