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
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.service.context import ServiceContext
from yanshi_runtime.service.locks import sole_user
from yanshi_runtime.settings.root import Settings

T = TypeVar("T")

CATCH_UP_S = 10


class Indexes:
    def __init__(self, context: ServiceContext) -> None:
        self._context = context
        self.words = Indexer(context.database, _index(context.settings, WORDS.name), WORDS)
        self.meanings: DenseIndexer | None = None
        self._all = [self.words]
        if context.settings.models.resolve("embedding"):
            index = _index(context.settings, MEANINGS.name)
            embedder = Embedder(context.settings, context.clock, context.database, context.journal)
            self.meanings = DenseIndexer(context.database, index, embedder)
            self._all.append(self.meanings)
        else:
            context.background(self._drop_meanings)
        context.hold(self._sole_use())
        for indexer in self._all:
            context.hold(indexer)
            context.background(indexer.run)

    def changed(self, tx: Tx) -> None:
        for indexer in self._all:
            tx.after_commit(indexer.wake)

    async def write(self, work: Callable[[Tx], T]) -> T:
        """Change items, and return once recall shows the change."""
        result = await self._context.database.write(work)
        for indexer in self._all:
            indexer.wake()
        await self.caught_up()
        return result

    async def caught_up(self) -> None:
        """Waits only so long, since SQL already has the change and the index will follow."""
        await self.words.caught_up(at_most_s=CATCH_UP_S)

    async def rebuild(self) -> None:
        await asyncio.gather(*(indexer.rebuild() for indexer in self._all))

    def distrust(self, tx: Tx) -> None:
        for indexer in self._all:
            indexer.distrust(tx)

    def backlog(self, tx: Tx) -> int:
        return WORDS.backlog(tx) + (MEANINGS.backlog(tx) if self.meanings else 0)

    @asynccontextmanager
    async def _sole_use(self) -> AsyncIterator[None]:
        settings = self._context.settings
        with nullcontext() if settings.qdrant_url else sole_user(settings.data_dir, "index"):
            yield

    async def _drop_meanings(self) -> None:
        """Vectors left by an earlier embedder would be missed by every erasure."""
        database = self._context.database
        await database.write(MEANINGS.begin)
        if (await database.read(MEANINGS.state)).model:
            index = _index(self._context.settings, MEANINGS.name)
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
