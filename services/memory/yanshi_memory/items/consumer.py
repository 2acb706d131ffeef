"""What each event from the other services changes in memory."""

from collections.abc import Sequence

from yanshi_contracts.ingest.history import ImportUndone, NameLinked
from yanshi_contracts.ingest.messages import ArchivedMessage
from yanshi_contracts.judge.configured import ChatConfigured
from yanshi_memory.index import store as progress
from yanshi_memory.index.indexes import Indexes
from yanshi_memory.items import chat_store, erasure_store, link_store, move_store
from yanshi_memory.items import store as items
from yanshi_memory.learning import batch_store
from yanshi_memory.learning.history_learner import HistoryLearner
from yanshi_memory.learning.live_learner import LiveLearner
from yanshi_memory.recall.audience import chat_key_of
from yanshi_runtime.channels import app_of
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.eraser import Withdraw
from yanshi_runtime.settings.root import Settings


class Consumer:
    def __init__(
        self,
        indexes: Indexes,
        learner: LiveLearner,
        history_learner: HistoryLearner,
        withdraw: Withdraw,
        settings: Settings,
    ) -> None:
        self._settings = settings
        self._withdraw = withdraw
        self._indexes = indexes
        self._learner = learner
        self._history_learner = history_learner

    def store_messages(self, tx: Tx, messages: Sequence[ArchivedMessage]) -> None:
        if items.add_messages(tx, messages, embed=self._indexes.meanings is not None):
            self._withdraw(tx, erasure_store.deleting_unfounded(tx, messages[-1].archived_at))
        keys = {(message.account, message.chat) for message in messages}
        chat_store.keep_off(
            tx,
            [
                (account, chat)
                for account, chat in keys
                if app_of(self._settings, account).starts_off(chat)
            ],
        )
        for message in messages:
            if message.moved:
                move_store.move(tx, message.account, message.moved)
        tx.after_commit(self._learner.look_soon)
        self._indexes.changed(tx)

    def store_history(self, tx: Tx, messages: Sequence[ArchivedMessage]) -> None:
        self.store_messages(tx, messages)
        self._history_learner.resume(
            tx, {chat_key_of(message.account, message.chat) for message in messages}
        )

    def relink(self, tx: Tx, linked: list[NameLinked]) -> None:
        self._withdraw(tx, link_store.relink(tx, linked))
        self._indexes.changed(tx)

    def undo(self, tx: Tx, events: list[ImportUndone]) -> None:
        from yanshi_memory.items.undo_store import take_out

        take_out(tx, events)
        self._indexes.changed(tx)

    def configure(self, tx: Tx, changes: list[ChatConfigured]) -> None:
        for change in changes:
            blocked = chat_store.blocked_in(tx, change.account, change.chat)
            if switched_on := chat_store.configure(tx, change):
                batch_store.start_from(tx, switched_on, change.at)
                tx.after_commit(self._learner.look_soon)
                self._history_learner.resume(tx, switched_on)
                if self._indexes.meanings:
                    progress.offer_to_embedder(tx, switched_on)
                    self._indexes.changed(tx)
            unblocked = blocked - chat_store.blocked_in(tx, change.account, change.chat)
            if self._indexes.meanings and unblocked:
                progress.offer_to_embedder(tx)
                self._indexes.changed(tx)
