"""Learning from a chat's imported history: the same rounds, with a cursor and budget of its own."""

from collections.abc import Collection
from dataclasses import replace
from datetime import tzinfo
from typing import Any

from yanshi_contracts.common.model_calls import usage_of
from yanshi_contracts.memory.memories import MAX_MEMORY_CHARS, Kind
from yanshi_memory.items.times import from_ms
from yanshi_memory.learning import batch_store, history_job_store, prompts
from yanshi_memory.learning.batch import Batch, Claim
from yanshi_memory.learning.learner import SPACING, Learner
from yanshi_memory.recall.audience import room
from yanshi_memory.tables import studies as table
from yanshi_runtime.database.jobs import Job
from yanshi_runtime.database.transaction import Tx, dump_json
from yanshi_runtime.models.client import Answer
from yanshi_runtime.models.tokens import estimate_tokens


class Student(Learner):
    _table = table

    def grant(self, tx: Tx, account: str, chat: str, tokens: int) -> None:
        history_job_store.grant(tx, account, chat, tokens, self._context.clock.now())
        if self.is_on:
            self._jobs.wake(tx)

    def resume(self, tx: Tx, rooms: Collection[int]) -> None:
        """More history has come, or these chats were switched on again."""
        if self.is_on and history_job_store.resume(tx, rooms, self._context.clock.now()):
            self._jobs.wake(tx)

    def _keep_due(self) -> None:
        """Only the owner starts it, so there is nothing to sweep."""

    def _next_batch(self, tx: Tx, job: Job, zone: tzinfo | None) -> Batch | None:
        batch = batch_store.next_batch(
            tx, job.id, zone, history_job_store.unlearnt(job.id, job.learnt_to)
        )
        needed = batch and estimate_tokens(dump_json(prompts.proposing(batch)))
        return batch if needed and needed <= history_job_store.tokens_left(tx, job.id) else None

    def _rest(self, tx: Tx, job: Job) -> None:
        # Lines or tokens that came since the job looked did not wake it.
        if self._next_batch(tx, job, None):
            self._jobs.release(tx, job, due_at=self._context.clock.now() + SPACING)
            return
        has_more = tx.row(history_job_store.unlearnt(job.id, job.learnt_to).limit(1))
        why = "The budget is spent, or the chat is off." if has_more else ""
        self._jobs.release(tx, job, error=why)

    def _has_more(self, tx: Tx, job: Job, last: int) -> bool:
        return True

    def _charge(self, batch: Batch, answer: Answer, tx: Tx) -> None:
        super()._charge(batch, answer, tx)
        tokens = sum(role.prompt_tokens + role.completion_tokens for role in usage_of(answer.calls))
        history_job_store.spend(tx, room(batch.account, batch.chat), tokens)

    def _keep(self, job: Job, batch: Batch, claims: list[Claim], tx: Tx) -> None:
        super()._keep(job, batch, [_as_of_then(tx, batch, claim) for claim in claims], tx)


def _as_of_then(tx: Tx, batch: Batch, claim: Claim) -> Claim:
    """What was so years ago must not pass for what is so now."""
    if not claim.approved:
        return claim
    said_ms = max(line.at_ms for line in claim.evidence)
    if claim.kind is Kind.PROMISE:
        return replace(claim, approved=False, reason="A promise in old history is not open.")
    if claim.replaces:
        shown_ms = history_job_store.last_shown_ms(tx, claim.replaces.id)
        if shown_ms is None or shown_ms > said_ms:
            return replace(claim, approved=False, reason="What it would replace is newer.")
    dated = f"（{from_ms(said_ms).astimezone(batch.zone):%Y-%m} 的聊天）"
    changes: dict[str, Any] = {"text": claim.text[: MAX_MEMORY_CHARS - len(dated)] + dated}
    return replace(claim, move=claim.move and claim.move._replace(mood=""), **changes)
