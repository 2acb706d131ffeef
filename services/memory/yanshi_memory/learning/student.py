"""Learning from a chat's imported history: the same rounds, with a cursor and budget of its own."""

from collections.abc import Collection
from dataclasses import replace
from datetime import tzinfo
from typing import Any

from yanshi_contracts.calls import usage_of
from yanshi_contracts.memories import MAX_MEMORY_CHARS, Kind
from yanshi_memory.audience import room
from yanshi_memory.learning import prompts
from yanshi_memory.learning.batch import Batch, Claim
from yanshi_memory.learning.learner import SPACING, Learner
from yanshi_memory.store import batches, studies
from yanshi_memory.tables import studies as table
from yanshi_memory.times import from_ms
from yanshi_runtime.database.transaction import Tx, dump_json
from yanshi_runtime.jobs import Job
from yanshi_runtime.model_client import Answer
from yanshi_runtime.tokens import estimate_tokens


class Student(Learner):
    _table = table

    def grant(self, tx: Tx, account: str, chat: str, tokens: int) -> None:
        studies.grant(tx, account, chat, tokens, self._node.clock.now())
        if self.is_on:
            self._jobs.wake(tx)

    def resume(self, tx: Tx, rooms: Collection[int]) -> None:
        """More history has come, or these chats were switched on again."""
        if self.is_on and studies.resume(tx, rooms, self._node.clock.now()):
            self._jobs.wake(tx)

    def _keep_due(self) -> None:
        """Only the owner starts it, so there is nothing to sweep."""

    def _next_batch(self, tx: Tx, job: Job, zone: tzinfo | None) -> Batch | None:
        batch = batches.next_batch(tx, job.id, zone, studies.unlearnt(job.id, job.learnt_to))
        needed = batch and estimate_tokens(dump_json(prompts.proposing(batch)))
        return batch if needed and needed <= studies.tokens_left(tx, job.id) else None

    def _rest(self, tx: Tx, job: Job) -> None:
        # Lines or tokens that came since the job looked did not wake it.
        if self._next_batch(tx, job, None):
            self._jobs.release(tx, job, due_at=self._node.clock.now() + SPACING)
            return
        has_more = tx.row(studies.unlearnt(job.id, job.learnt_to).limit(1))
        why = "The budget is spent, or the chat is off." if has_more else ""
        self._jobs.release(tx, job, error=why)

    def _has_more(self, tx: Tx, job: Job, last: int) -> bool:
        return True

    def _charge(self, batch: Batch, answer: Answer, tx: Tx) -> None:
        super()._charge(batch, answer, tx)
        tokens = sum(role.prompt_tokens + role.completion_tokens for role in usage_of(answer.calls))
        studies.spend(tx, room(batch.account, batch.chat), tokens)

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
        shown_ms = studies.last_shown_ms(tx, claim.replaces.id)
        if shown_ms is None or shown_ms > said_ms:
            return replace(claim, approved=False, reason="What it would replace is newer.")
    dated = f"（{from_ms(said_ms).astimezone(batch.zone):%Y-%m} 的聊天）"
    changes: dict[str, Any] = {"text": claim.text[: MAX_MEMORY_CHARS - len(dated)] + dated}
    return replace(claim, move=claim.move and claim.move._replace(mood=""), **changes)
