"""What each event from the other services changes in memory."""

from collections.abc import Sequence

from yanshi_contracts.configured import ChatConfigured
from yanshi_contracts.history import ImportUndone, NameLinked
from yanshi_contracts.messages import ArchivedMessage
from yanshi_memory.audience import room
from yanshi_memory.indexes import Indexes
from yanshi_memory.learning.learner import Learner
from yanshi_memory.learning.student import Student
from yanshi_memory.store import batches, chats, erasure, items, links, progress
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.eraser import Withdraw


class Hearing:
    def __init__(
        self, indexes: Indexes, learner: Learner, student: Student, withdraw: Withdraw
    ) -> None:
        self._withdraw = withdraw
        self._indexes = indexes
        self._learner = learner
        self._student = student

    def hear(self, tx: Tx, messages: Sequence[ArchivedMessage]) -> None:
        if items.add_messages(tx, messages, embed=self._indexes.meanings is not None):
            self._withdraw(tx, erasure.deleting_unfounded(tx, messages[-1].archived_at))
        tx.after_commit(self._learner.heard)
        self._indexes.changed(tx)

    def hear_history(self, tx: Tx, messages: Sequence[ArchivedMessage]) -> None:
        self.hear(tx, messages)
        self._student.resume(tx, {room(message.account, message.chat) for message in messages})

    def relink(self, tx: Tx, linked: list[NameLinked]) -> None:
        self._withdraw(tx, links.relink(tx, linked))
        self._indexes.changed(tx)

    def undo(self, tx: Tx, events: list[ImportUndone]) -> None:
        from yanshi_memory.store.undone import take_out

        take_out(tx, events)
        self._indexes.changed(tx)

    def configure(self, tx: Tx, changes: list[ChatConfigured]) -> None:
        for change in changes:
            blocked = chats.blocked_in(tx, change.account, change.chat)
            if switched_on := chats.configure(tx, change):
                batches.start_from(tx, switched_on, change.at)
                tx.after_commit(self._learner.heard)
                self._student.resume(tx, switched_on)
                if self._indexes.meanings:
                    progress.offer_to_embedder(tx, switched_on)
                    self._indexes.changed(tx)
            if self._indexes.meanings and blocked - chats.blocked_in(
                tx, change.account, change.chat
            ):
                progress.offer_to_embedder(tx)
                self._indexes.changed(tx)
