"""Learning from a chat's imported history: the same rounds, with a cursor and budget of its own."""

from collections.abc import Collection
from dataclasses import replace
from datetime import tzinfo

from yanshi_contracts.common.model_calls import usage_of
from yanshi_contracts.common.words import phrase, say
from yanshi_contracts.memory.memories import MAX_MEMORY_CHARS, Kind
from yanshi_memory.items.times import from_ms
from yanshi_memory.learning import batch_store, history_job_store
from yanshi_memory.learning.learner import SPACING, Learner, error_columns
from yanshi_memory.memories.wording import LABEL_LANGUAGE
from yanshi_memory.proposals import prompts
from yanshi_memory.proposals.batch import Batch, Claim
from yanshi_memory.recall.audience import chat_key_of
from yanshi_memory.tables import HistoryJobRow
from yanshi_runtime.database.transaction import Tx, dump_json
from yanshi_runtime.models.client import Answer
from yanshi_runtime.models.tokens import estimate_tokens


class HistoryLearner(Learner[HistoryJobRow]):
    def grant(self, tx: Tx, account: str, chat: str, tokens: int) -> None:
        history_job_store.grant(tx, account, chat, tokens, self._clock.now())
        if self.is_on:
            self._jobs.wake(tx)

    def resume(self, tx: Tx, chat_keys: Collection[int]) -> None:
        """Goes on in chats that have more history, or were switched on again."""
        if self.is_on and history_job_store.resume(tx, chat_keys, self._clock.now()):
            self._jobs.wake(tx)

    def _next_batch(self, tx: Tx, job: HistoryJobRow, zone: tzinfo | None) -> Batch | None:
        batch = batch_store.next_batch(
            tx, job.id, zone, history_job_store.unlearnt(job.id, job.learnt_to)
        )
        needed = batch and estimate_tokens(dump_json(prompts.proposing(batch)))
        return batch if needed and needed <= history_job_store.tokens_left(tx, job.id) else None

    def _release_idle(self, tx: Tx, job: HistoryJobRow) -> None:
        # Lines or tokens that came since the job looked did not wake it.
        if self._next_batch(tx, job, None):
            self._jobs.release(tx, job, due_at=self._clock.now() + SPACING)
            return
        has_more = history_job_store.has_unlearnt(tx, job)
        why = phrase("memory.learning.stopped") if has_more else None
        self._jobs.release(tx, job, **error_columns(why))

    def _has_more(self, tx: Tx, job: HistoryJobRow, last: int) -> bool:
        return True

    def _charge(self, batch: Batch, answer: Answer, tx: Tx) -> None:
        super()._charge(batch, answer, tx)
        tokens = sum(role.prompt_tokens + role.completion_tokens for role in usage_of(answer.calls))
        history_job_store.spend(tx, chat_key_of(batch.account, batch.chat), tokens)

    def _keep(self, job: HistoryJobRow, batch: Batch, claims: list[Claim], tx: Tx) -> None:
        super()._keep(job, batch, [_as_of_then(tx, batch, claim) for claim in claims], tx)


def _as_of_then(tx: Tx, batch: Batch, claim: Claim) -> Claim:
    """Dates or rejects a claim, so that what was so years ago cannot pass for the present."""
    if not claim.approved:
        return claim
    said_ms = max(line.at_ms for line in claim.evidence)
    if claim.kind is Kind.PROMISE:
        return replace(claim, approved=False, reason=phrase("memory.learning.old_promise"))
    if claim.replaces:
        shown_ms = history_job_store.last_shown_ms(tx, claim.replaces.id)
        if shown_ms is None or shown_ms > said_ms:
            return replace(claim, approved=False, reason=phrase("memory.learning.replaces_newer"))
    month = f"{from_ms(said_ms).astimezone(batch.zone):%Y-%m}"
    dated = say(LABEL_LANGUAGE, "memory.learning.dated", month=month)
    text = claim.text[: MAX_MEMORY_CHARS - len(dated)] + dated
    return replace(claim, text=text, move=claim.move and claim.move._replace(mood=""))
