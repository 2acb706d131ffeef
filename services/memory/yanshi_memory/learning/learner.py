"""The job of learning from one chat's next batch."""

import contextlib
from abc import ABC, abstractmethod
from dataclasses import asdict, replace
from datetime import datetime, time, timedelta, tzinfo
from functools import partial
from typing import Any, Generic, TypeVar
from uuid import uuid4

from prometheus_client import Counter

from yanshi_contracts.common.model_calls import ModelFailure, TokensSpent, usage_of
from yanshi_contracts.common.words import Phrase, phrase, verbatim
from yanshi_memory.index.indexes import Indexes
from yanshi_memory.learning import batch_store, budget_store, conclusion_store
from yanshi_memory.proposals import prompts
from yanshi_memory.proposals.answers import read_claims, read_review
from yanshi_memory.proposals.batch import Batch, Claim
from yanshi_memory.proposals.checks import checked
from yanshi_memory.tables import ChatRow, HistoryJobRow
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.jobs import Jobs
from yanshi_runtime.database.transaction import Tx, dump_json
from yanshi_runtime.errors import WordedError
from yanshi_runtime.messaging.journal import Journal
from yanshi_runtime.models.client import Answer, ModelClient
from yanshi_runtime.models.tokens import estimate_tokens
from yanshi_runtime.settings.models import Role
from yanshi_runtime.settings.root import Settings
from yanshi_runtime.telemetry.counting import from_zero

SPACING = timedelta(milliseconds=500)
"""Between chats that fall due together, so that learning never crowds out replies."""
FIRST_RETRY = timedelta(seconds=5)
LONGEST_RETRY = timedelta(hours=1)

outcomes = Counter("yanshi_memories_proposed", "Proposed memories.", ["account", "result"])


JobRow = TypeVar("JobRow", ChatRow, HistoryJobRow)


class _Unanswered(WordedError):
    def __init__(self, why: Phrase, *, because_of_text: bool) -> None:
        super().__init__(why)
        self.because_of_text = because_of_text


def error_columns(why: Phrase | None) -> dict[str, Any]:
    """Returns what a job's row keeps of why it is not going on."""
    return {"error": str(why or ""), "error_phrase": asdict(why) if why else None}


class Learner(ABC, Generic[JobRow]):
    """Has one model propose memories of a batch, and another review each. Keeps the outcome."""

    def __init__(
        self,
        settings: Settings,
        clock: Clock,
        database: Database,
        journal: Journal,
        jobs: Jobs[JobRow],
        indexes: Indexes,
    ) -> None:
        self._settings = settings
        self._clock = clock
        self._database = database
        self._journal = journal
        self._jobs: Jobs[JobRow] = jobs
        self._indexes = indexes
        self._clients: dict[Role, ModelClient] = {}
        self._open_clients = contextlib.AsyncExitStack()
        has_models = settings.models.resolve("memory") and settings.models.resolve("review")
        self.is_on = bool(settings.memory.daily_tokens and has_models)
        if self.is_on:
            from_zero(outcomes, settings.accounts, ("approved", "rejected"))

    async def __aenter__(self) -> None:
        """Opens nothing: a client is made when first needed, so that an idle process has none."""

    async def __aexit__(self, *_: object) -> None:
        await self._open_clients.aclose()

    @abstractmethod
    def _next_batch(self, tx: Tx, job: JobRow, zone: tzinfo | None) -> Batch | None:
        """Returns the messages to learn from next, or None where there is nothing to do."""

    @abstractmethod
    def _release_idle(self, tx: Tx, job: JobRow) -> None:
        """Releases a job that found no batch."""

    @abstractmethod
    def _has_more(self, tx: Tx, job: JobRow, last: int) -> bool:
        """Returns whether another batch should follow the item `last` at once."""

    def _local_now(self, account: str) -> datetime:
        return self._settings.local_time(account, self._clock.now())

    async def learn(self, job: JobRow) -> None:
        """Learns from the chat's next batch, or waits for tomorrow's tokens."""
        database, now = self._database, self._local_now(job.account)
        batch = await database.read(lambda tx: self._next_batch(tx, job, now.tzinfo))
        if batch is None:
            await database.write(lambda tx: self._release_idle(tx, job))
            return
        spent = await database.read(lambda tx: budget_store.spent_on(tx, job.account, now.date()))
        needed = estimate_tokens(dump_json(prompts.proposing(batch)))
        if spent + needed > self._settings.memory.daily_tokens:
            tomorrow = datetime.combine(now.date() + timedelta(days=1), time(), now.tzinfo)
            why = error_columns(phrase("memory.learning.tokens_spent"))
            await database.write(lambda tx: self._jobs.release(tx, job, due_at=tomorrow, **why))
            return
        try:
            claims = await self._conclude(batch)
        except _Unanswered as failure:
            await database.write(partial(self._fail, job, batch, failure))
        else:
            await database.write(partial(self._keep, job, batch, claims))
            for claim in claims:
                outcomes.labels(job.account, "approved" if claim.approved else "rejected").inc()

    async def _conclude(self, batch: Batch) -> list[Claim]:
        if not batch.lines:
            return []
        claims = read_claims(await self._ask("memory", batch, prompts.proposing(batch)), batch)
        if claims is None:
            raise _Unanswered(phrase("memory.learning.not_a_list"), because_of_text=True)
        claims = [checked(claim, batch) for claim in claims]
        return [claim if claim.reason else await self._review(claim, batch) for claim in claims]

    async def _review(self, claim: Claim, batch: Batch) -> Claim:
        if not await self._database.read(lambda tx: batch_store.is_still_valid(tx, batch)):
            return claim
        try:
            review = read_review(await self._ask("review", batch, prompts.reviewing(claim, batch)))
        except _Unanswered as failure:
            if not failure.because_of_text:
                raise
            return replace(claim, reason=phrase("memory.learning.no_review", error=failure.phrase))
        return replace(claim, approved=review.approve, reason=review.reason)

    async def _ask(self, role: Role, batch: Batch, prompt: list[dict[str, Any]]) -> str:
        if role not in self._clients:
            self._clients[role] = ModelClient(self._settings, role, self._clock)
            await self._open_clients.enter_async_context(self._clients[role])
        answer = await self._clients[role].ask(batch.account, prompt)
        await self._database.write(partial(self._charge, batch, answer))
        if answer.text is None:
            answered = any(call.answer is not None for call in answer.calls)
            refused = answer.trouble in (ModelFailure.FILTERED, ModelFailure.TOO_LONG)
            raise _Unanswered(
                answer.error_phrase or verbatim(answer.error), because_of_text=answered or refused
            )
        return answer.text

    def _charge(self, batch: Batch, answer: Answer, tx: Tx) -> None:
        now, usage = self._local_now(batch.account), usage_of(answer.calls)
        tokens = sum(role.prompt_tokens + role.completion_tokens for role in usage)
        budget_store.spend(tx, batch.account, now.date(), tokens)
        place = {"account": batch.account, "chat": batch.chat}
        self._journal.emit(tx, [TokensSpent(key=uuid4().hex, at=now, usage=usage, **place)])

    def _keep(self, job: JobRow, batch: Batch, claims: list[Claim], tx: Tx) -> None:
        if not batch_store.is_still_valid(tx, batch):
            # An erasure, a revoke or a change of mode came while the models were thinking.
            self._jobs.release(tx, job, due_at=self._clock.now())
        elif self._move_on(tx, job, batch, **error_columns(None)):
            conclusion_store.keep(tx, batch, claims, self._local_now(job.account))
            self._indexes.changed(tx)

    def _fail(self, job: JobRow, batch: Batch, failure: _Unanswered, tx: Tx) -> None:
        if failure.because_of_text and job.failures:
            self._move_on(tx, job, batch, skipped=job.skipped + 1, **error_columns(failure.phrase))
        else:
            self._try_later(tx, job, failure.phrase)

    def _move_on(self, tx: Tx, job: JobRow, batch: Batch, **values: Any) -> bool:
        last = batch.last
        due_at = self._clock.now() + SPACING if self._has_more(tx, job, last) else None
        return self._jobs.release(tx, job, due_at=due_at, learnt_to=last, failures=0, **values)

    def retry(self, tx: Tx, job: JobRow, error: str) -> None:
        self._try_later(tx, job, verbatim(error))

    def _try_later(self, tx: Tx, job: JobRow, why: Phrase) -> None:
        wait = min(FIRST_RETRY * 2 ** min(job.failures, 20), LONGEST_RETRY)
        due_at = self._clock.now() + wait
        self._jobs.release(tx, job, due_at=due_at, failures=job.failures + 1, **error_columns(why))
