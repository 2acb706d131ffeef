"""The job of learning from one chat's next batch, and the sweep that makes it due."""

import contextlib
from dataclasses import replace
from datetime import datetime, time, timedelta, tzinfo
from functools import partial
from typing import Any
from uuid import uuid4

from prometheus_client import Counter

from yanshi_contracts.common.model_calls import ModelFailure, TokensSpent, usage_of
from yanshi_memory.index.indexes import Indexes
from yanshi_memory.items.times import local_now, to_ms
from yanshi_memory.learning import batch_store, budget_store, conclusion_store, prompts
from yanshi_memory.learning.batch import Batch, Claim
from yanshi_memory.learning.checks import checked
from yanshi_memory.learning.proposals import read_claims, read_review
from yanshi_memory.tables import chats
from yanshi_runtime.clock import LONG_AGO
from yanshi_runtime.database.jobs import Job
from yanshi_runtime.database.transaction import Tx, dump_json
from yanshi_runtime.models.client import Answer, ModelClient
from yanshi_runtime.models.tokens import estimate_tokens
from yanshi_runtime.service.context import ServiceContext
from yanshi_runtime.settings.models import Role
from yanshi_runtime.telemetry.counting import from_zero

SWEEP = timedelta(seconds=5)
IDLE_SWEEP = timedelta(minutes=1)
SPACING = timedelta(milliseconds=500)
"""Between chats that fall due together, so that learning never crowds out replies."""
FIRST_RETRY = timedelta(seconds=5)
LONGEST_RETRY = timedelta(hours=1)

outcomes = Counter("yanshi_memories_proposed", "Proposed memories.", ["account", "result"])


class _Unanswered(Exception):
    def __init__(self, why: str, *, because_of_text: bool) -> None:
        super().__init__(why)
        self.because_of_text = because_of_text


class Learner:
    _table = chats

    def __init__(self, context: ServiceContext, indexes: Indexes) -> None:
        self._context = context
        self._indexes = indexes
        self._settings = context.settings.memory
        self._jobs = context.jobs(self._table, limit=2, longest_wait=timedelta(hours=25))
        self._clients: dict[Role, ModelClient] = {}
        self._open = contextlib.AsyncExitStack()
        self._next_sweep = LONG_AGO
        models = context.settings.models
        self.is_on = bool(
            self._settings.daily_tokens and models.resolve("memory") and models.resolve("review")
        )
        if self.is_on:
            from_zero(outcomes, context.settings.accounts, ("approved", "rejected"))
            context.hold(self._open)
            context.work(self._jobs, self._work, self._retry, grace_s=0)
            self._keep_due()

    def heard(self) -> None:
        self._next_sweep = LONG_AGO

    def make_due(self, tx: Tx, rooms: list[int]) -> None:
        now = self._context.clock.now()
        batch_store.make_due(tx, {room: now + n * SPACING for n, room in enumerate(rooms)})
        self._jobs.wake(tx, now + SPACING)
        self._jobs.wake(tx)

    def _keep_due(self) -> None:
        self._context.every(SWEEP, self._sweep)

    def _next_batch(self, tx: Tx, job: Job, zone: tzinfo | None) -> Batch | None:
        return batch_store.next_batch(tx, job.id, zone)

    def _rest(self, tx: Tx, job: Job) -> None:
        self._jobs.release(tx, job)

    def _has_more(self, tx: Tx, job: Job, last: int) -> bool:
        return batch_store.waiting(tx, job.id, last) >= self._settings.batch_messages

    async def _sweep(self) -> None:
        if self._context.clock.now() < self._next_sweep:
            return
        self._next_sweep = self._context.clock.now() + IDLE_SWEEP

        def ripe(tx: Tx) -> list[int]:
            size = self._settings.batch_messages
            return [
                room
                for account in self._context.settings.accounts
                for room in batch_store.ripe(tx, account, size, to_ms(self._last_digest(account)))
            ]

        if rooms := await self._context.database.read(ripe):
            await self._context.database.write(lambda tx: self.make_due(tx, rooms))

    def _last_digest(self, account: str) -> datetime:
        now = local_now(self._context, account)
        today = datetime.combine(now.date(), time(self._settings.digest_hour), now.tzinfo)
        return today if today <= now else today - timedelta(days=1)

    async def _work(self, job: Job) -> None:
        database, now = self._context.database, local_now(self._context, job.account)
        batch = await database.read(lambda tx: self._next_batch(tx, job, now.tzinfo))
        if batch is None:
            await database.write(lambda tx: self._rest(tx, job))
            return
        spent = await database.read(lambda tx: budget_store.spent_on(tx, job.account, now.date()))
        if (
            spent + estimate_tokens(dump_json(prompts.proposing(batch)))
            > self._settings.daily_tokens
        ):
            tomorrow = datetime.combine(now.date() + timedelta(days=1), time(), now.tzinfo)
            waiting: dict[str, Any] = {"due_at": tomorrow, "error": "today's tokens are spent"}
            await database.write(lambda tx: self._jobs.release(tx, job, **waiting))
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
            raise _Unanswered("the answer was not a list of memories", because_of_text=True)
        claims = [checked(claim, batch) for claim in claims]
        return [claim if claim.reason else await self._review(claim, batch) for claim in claims]

    async def _review(self, claim: Claim, batch: Batch) -> Claim:
        if not await self._context.database.read(lambda tx: batch_store.still_stands(tx, batch)):
            return claim
        try:
            review = read_review(await self._ask("review", batch, prompts.reviewing(claim, batch)))
        except _Unanswered as failure:
            if not failure.because_of_text:
                raise
            return replace(claim, reason=f"The reviewer gave no answer: {failure}.")
        return replace(claim, approved=review.approve, reason=review.reason)

    async def _ask(self, role: Role, batch: Batch, prompt: list[dict[str, Any]]) -> str:
        if role not in self._clients:
            # Made when first needed, so that an idle process does not carry it.
            self._clients[role] = ModelClient(self._context.settings, role, self._context.clock)
            await self._open.enter_async_context(self._clients[role])
        answer = await self._clients[role].ask(batch.account, prompt)
        await self._context.database.write(partial(self._charge, batch, answer))
        if answer.text is None:
            answered = any(call.answer is not None for call in answer.calls)
            refused = answer.trouble in (ModelFailure.FILTERED, ModelFailure.TOO_LONG)
            raise _Unanswered(answer.error, because_of_text=answered or refused)
        return answer.text

    def _charge(self, batch: Batch, answer: Answer, tx: Tx) -> None:
        now, usage = local_now(self._context, batch.account), usage_of(answer.calls)
        tokens = sum(role.prompt_tokens + role.completion_tokens for role in usage)
        budget_store.spend(tx, batch.account, now.date(), tokens)
        place = {"account": batch.account, "chat": batch.chat}
        self._context.journal.emit(tx, [TokensSpent(key=uuid4().hex, at=now, usage=usage, **place)])

    def _keep(self, job: Job, batch: Batch, claims: list[Claim], tx: Tx) -> None:
        if not batch_store.still_stands(tx, batch):
            # An erasure, a revoke or a change of mode came while the models were thinking.
            self._jobs.release(tx, job, due_at=self._context.clock.now())
        elif self._move_on(tx, job, batch, error=""):
            conclusion_store.keep(tx, batch, claims, local_now(self._context, job.account))
            self._indexes.changed(tx)

    def _fail(self, job: Job, batch: Batch, failure: _Unanswered, tx: Tx) -> None:
        if failure.because_of_text and job.failures:
            self._move_on(tx, job, batch, error=str(failure), skipped=job.skipped + 1)
        else:
            self._retry(tx, job, str(failure))

    def _move_on(self, tx: Tx, job: Job, batch: Batch, **values: Any) -> bool:
        last = batch.last
        due_at = self._context.clock.now() + SPACING if self._has_more(tx, job, last) else None
        return self._jobs.release(tx, job, due_at=due_at, learnt_to=last, failures=0, **values)

    def _retry(self, tx: Tx, job: Job, error: str) -> None:
        due_at = self._context.clock.now() + min(
            FIRST_RETRY * 2 ** min(job.failures, 20), LONGEST_RETRY
        )
        self._jobs.release(tx, job, due_at=due_at, failures=job.failures + 1, error=error)
