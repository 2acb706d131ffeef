"""Indexes items by meaning, through a model that sees no `off` chat and no blocked sender."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from yanshi_memory.index.base import Index, Vector
from yanshi_memory.index.embedder import TEXTS_A_CALL, Embedder
from yanshi_memory.index.store import (
    MEANINGS,
    WaitingItem,
    offer_to_embedder,
    withhold_from_embedder,
)
from yanshi_memory.index.sync_sparse import Indexer
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import Outage

CALLS_AT_ONCE = 4
QUERY_TIMEOUT_S = 1.0
"""Under the judge's wait for a recall, so that a slow embedder costs only its own part."""


class DenseIndexer(Indexer):
    batch = CALLS_AT_ONCE * TEXTS_A_CALL

    def __init__(self, database: Database, index: Index, embedder: Embedder) -> None:
        super().__init__(database, index, MEANINGS)
        self._embedder = embedder
        self._size: int | None = None
        """Of the index's vectors, once they are known to be this model's."""

    async def __aexit__(self, *_: object) -> None:
        await super().__aexit__()
        await self._embedder.close()

    async def embed_query(self, account: str, text: str) -> list[float]:
        vector = await self._embedder.embed_query(account, text, timeout_s=QUERY_TIMEOUT_S)
        if self._size not in (0, len(vector)):
            self.wake()
            raise Outage("memory.index.other_model")
        return vector

    async def _vectors(self, rows: Sequence[WaitingItem]) -> dict[int, Vector]:
        withheld = await self._database.write(partial(withhold_from_embedder, rows=rows))
        by_account: dict[str, list[WaitingItem]] = defaultdict(list)
        for row in rows:
            if row.id not in withheld:
                by_account[row.account].append(row)
        calls = [
            self._embed(account, own[start : start + TEXTS_A_CALL])
            for account, own in by_account.items()
            for start in range(0, len(own), TEXTS_A_CALL)
        ]
        answers = await asyncio.gather(*calls)
        await self._follow_model()
        return {id: vector for answer in answers for id, vector in answer.items()}

    async def _embed(self, account: str, rows: Sequence[WaitingItem]) -> dict[int, Vector]:
        texts = [f"{row.sender_name}: {row.text}" if row.sender_name else row.text for row in rows]
        vectors = await self._embedder.embed(account, texts)
        return {row.id: vector for row, vector in zip(rows, vectors, strict=True)}

    async def _verify(self) -> None:
        await super()._verify()
        await self._follow_model()

    async def _follow_model(self) -> None:
        """Starts over after a change of model or size, whose vectors cannot be compared."""
        state = await self._database.read(MEANINGS.state)
        name, size = self._embedder.name, self._embedder.size
        is_other = state.model != name or bool(size and state.size not in (0, size))
        if is_other:
            self._size = None
            await self._start_over()

        def adopt(tx: Tx) -> None:
            MEANINGS.describe(tx, name, size)
            if is_other:
                offer_to_embedder(tx)

        changed = is_other or size not in (0, state.size)
        if changed:
            await self._database.write(adopt)
        self._size = size if changed else state.size
