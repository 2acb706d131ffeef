"""Embeds texts through the model client, within a daily budget of its own."""

from collections.abc import Sequence
from contextlib import suppress
from uuid import uuid4

from yanshi_contracts.common.model_calls import TokensSpent, usage_of
from yanshi_contracts.judge.chats import ACCOUNT_DEFAULTS
from yanshi_memory.learning import budget_store
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import Outage
from yanshi_runtime.messaging.journal import Journal
from yanshi_runtime.models.client import Answer, ModelClient
from yanshi_runtime.settings.root import Settings

TEXTS_A_CALL = 10
"""The most that every known provider takes."""
MAX_TEXT_CHARS = 480
"""Small models refuse more than 512 tokens, and a Chinese character is about one."""
_REFUSALS = (400, 413, 422)


class _Refused(Outage):
    pass


class Embedder:
    def __init__(
        self, settings: Settings, clock: Clock, database: Database, journal: Journal
    ) -> None:
        self._model = ModelClient(settings, "embedding", clock)
        self.name = self._model.name
        self.size = 0
        """That of the last vector that it gave."""
        self._daily_tokens = settings.memory.daily_embedding_tokens
        self._clock = clock
        self._database = database
        self._journal = journal

    async def close(self) -> None:
        await self._model.__aexit__()

    async def embed_query(self, account: str, text: str, *, timeout_s: float) -> list[float]:
        return (await self._call(account, [text[-MAX_TEXT_CHARS:]], timeout_s))[0]

    async def embed(self, account: str, texts: Sequence[str]) -> list[list[float]]:
        """A text that the endpoint refuses gets an empty vector, so that it blocks no other."""
        clipped = [text[:MAX_TEXT_CHARS] for text in texts]
        with suppress(_Refused):
            return await self._call(account, clipped)
        if len(texts) > 1:
            return [(await self.embed(account, [text]))[0] for text in texts]
        # Refusing this too means that the settings or the bill are at fault, and not the text.
        await self._call(account, ["hello"])
        # The endpoint may have recovered only since it refused the text.
        with suppress(_Refused):
            return await self._call(account, clipped)
        return [[]]

    async def _call(
        self, account: str, texts: list[str], timeout_s: float | None = None
    ) -> list[list[float]]:
        today = self._clock.now().date()
        spent = await self._database.read(lambda tx: budget_store.embedded_on(tx, today))
        if 0 < self._daily_tokens <= spent:
            raise Outage("memory.index.tokens_spent")
        answer = await self._model.embed(account, texts, timeout_s=timeout_s)
        if not answer.vectors:
            kind = _Refused if answer.calls[-1].status in _REFUSALS else Outage
            raise kind("memory.index.embedder_failed", error=answer.error)
        await self._database.write(lambda tx: self._charge(tx, account, answer))
        self.size = max(map(len, answer.vectors))
        return list(answer.vectors)

    def _charge(self, tx: Tx, account: str, answer: Answer) -> None:
        """Charges the account as a whole, since one call holds the lines of several chats."""
        now, usage = self._clock.now(), usage_of(answer.calls)
        budget_store.spend_on_embedding(tx, now.date(), sum(each.prompt_tokens for each in usage))
        spent = TokensSpent(
            key=uuid4().hex, account=account, chat=ACCOUNT_DEFAULTS, at=now, usage=usage
        )
        self._journal.emit(tx, [spent])
