"""Learning from live messages: a chat is due with a full batch, or at the daily digest."""

from datetime import datetime, time, timedelta, tzinfo

from yanshi_memory.items.times import to_ms
from yanshi_memory.learning import batch_store
from yanshi_memory.learning.learner import SPACING, Learner
from yanshi_memory.proposals.batch import Batch
from yanshi_memory.tables import ChatRow
from yanshi_runtime.clock import LONG_AGO
from yanshi_runtime.database.transaction import Tx

SWEEP = timedelta(seconds=5)
IDLE_SWEEP = timedelta(minutes=1)


class LiveLearner(Learner[ChatRow]):
    _next_sweep = LONG_AGO

    def look_soon(self) -> None:
        """Has the next sweep look for full batches, since messages have come."""
        self._next_sweep = LONG_AGO

    def make_due(self, tx: Tx, chat_keys: list[int]) -> None:
        now = self._clock.now()
        batch_store.make_due(tx, {key: now + n * SPACING for n, key in enumerate(chat_keys)})
        self._jobs.wake(tx, now + SPACING)
        self._jobs.wake(tx)

    async def sweep(self) -> None:
        """Makes each chat due that is ready to be learnt from."""
        if self._clock.now() < self._next_sweep:
            return
        self._next_sweep = self._clock.now() + IDLE_SWEEP
        if chat_keys := await self._database.read(self._ready_chats):
            await self._database.write(lambda tx: self.make_due(tx, chat_keys))

    def _ready_chats(self, tx: Tx) -> list[int]:
        size = self._settings.memory.batch_messages
        return [
            key
            for account in self._settings.accounts
            for key in batch_store.ready_to_learn(
                tx, account, size, to_ms(self._last_digest(account))
            )
        ]

    def _last_digest(self, account: str) -> datetime:
        now = self._local_now(account)
        today = datetime.combine(now.date(), time(self._settings.memory.digest_hour), now.tzinfo)
        return today if today <= now else today - timedelta(days=1)

    def _next_batch(self, tx: Tx, job: ChatRow, zone: tzinfo | None) -> Batch | None:
        return batch_store.next_batch(tx, job.id, zone)

    def _release_idle(self, tx: Tx, job: ChatRow) -> None:
        self._jobs.release(tx, job)

    def _has_more(self, tx: Tx, job: ChatRow, last: int) -> bool:
        return batch_store.waiting(tx, job.id, last) >= self._settings.memory.batch_messages
