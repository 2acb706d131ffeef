"""The indexes that the settings ask for: by words always, and by meaning with an embedder."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, nullcontext
from typing import TypeVar

from yanshi_memory.index.base import Index
from yanshi_memory.index.embedder import Embedder
from yanshi_memory.index.store import MEANINGS, WORDS
from yanshi_memory.index.sync_dense import DenseIndexer
from yanshi_memory.index.sync_sparse import Indexer
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.messaging.journal import Journal
from yanshi_runtime.service.locks import sole_user
from yanshi_runtime.settings.root import Settings

T = TypeVar("T")

CATCH_UP_S = 10


class Indexes:
    def __init__(
        self, settings: Settings, clock: Clock, database: Database, journal: Journal
    ) -> None:
        self._settings = settings
        self._database = database
        self.words = Indexer(database, _index(settings, WORDS.name), WORDS)
        self.meanings: DenseIndexer | None = None
        self.indexers = [self.words]
        if settings.models.resolve("embedding"):
            embedder = Embedder(settings, clock, database, journal)
            self.meanings = DenseIndexer(database, _index(settings, MEANINGS.name), embedder)
            self.indexers.append(self.meanings)

    def changed(self, tx: Tx) -> None:
        for indexer in self.indexers:
            tx.after_commit(indexer.wake)

    async def write(self, work: Callable[[Tx], T]) -> T:
        """Change items, and return once recall shows the change."""
        result = await self._database.write(work)
        for indexer in self.indexers:
            indexer.wake()
        await self.caught_up()
        return result

    async def caught_up(self) -> None:
        """Waits a while for the index of words. SQL has the change, so the index will follow."""
        await self.words.caught_up(at_most_s=CATCH_UP_S)

    async def rebuild(self) -> None:
        await asyncio.gather(*(indexer.rebuild() for indexer in self.indexers))

    def rebuild_after_restore(self, tx: Tx) -> None:
        for indexer in self.indexers:
            indexer.rebuild_after_restore(tx)

    def backlog(self, tx: Tx) -> int:
        return WORDS.backlog(tx) + (MEANINGS.backlog(tx) if self.meanings else 0)

    @asynccontextmanager
    async def sole_use(self) -> AsyncIterator[None]:
        settings = self._settings
        with nullcontext() if settings.qdrant_url else sole_user(settings.data_dir, "index"):
            yield

    async def drop_meanings(self) -> None:
        """Deletes an earlier embedder's vectors, which every erasure would miss."""
        database = self._database
        await database.write(MEANINGS.begin)
        if (await database.read(MEANINGS.state)).model:
            index = _index(self._settings, MEANINGS.name)
            await index.clear()
            await index.close()
            await database.write(lambda tx: MEANINGS.describe(tx, "", 0))


def _index(settings: Settings, name: str) -> Index:
    if settings.qdrant_url is None:
        from yanshi_memory.index.qdrant_edge import EmbeddedIndex

        return EmbeddedIndex(settings.data_dir.absolute() / "index" / name)
    from yanshi_memory.index.qdrant_server import ServerIndex, connect

    key = settings.qdrant_api_key
    client = connect(settings.qdrant_url, key.get_secret_value() if key else None)
    return ServerIndex(client, f"yanshi_{name}")
