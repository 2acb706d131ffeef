"""Wiring for memory: the one file that knows which parts it runs on."""

from collections.abc import Sequence

from yanshi_contracts.audit import Standing
from yanshi_contracts.configured import ChatConfigured
from yanshi_contracts.erasure import PersonErased
from yanshi_contracts.messages import ArchivedMessage, HistoryArchived, MessageArchived
from yanshi_contracts.recall import Recall
from yanshi_memory import api
from yanshi_memory.indexes import Indexes
from yanshi_memory.recall import Recaller
from yanshi_memory.store import chats, erasure, items, progress
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.node import Node, Wiring


def wire(node: Node) -> Wiring:
    indexes = Indexes(node)
    recaller = Recaller(node, indexes)

    def hear(tx: Tx, messages: Sequence[ArchivedMessage]) -> None:
        items.add_messages(tx, messages, embed=indexes.meanings is not None)
        indexes.changed(tx)

    def configure(tx: Tx, changes: list[ChatConfigured]) -> None:
        for change in changes:
            switched_on = chats.configure(tx, change)
            if switched_on and indexes.meanings:
                progress.offer_to_embedder(tx, switched_on)
                indexes.changed(tx)

    def erase(tx: Tx, erased: PersonErased) -> None:
        erasure.erase(tx, erased)
        indexes.changed(tx)

    node.consume(MessageArchived, hear, linger_s=0.1)
    node.consume(HistoryArchived, hear)
    node.consume(ChatConfigured, configure)
    node.bus.answer(Recall, recaller.recall)
    return Wiring(
        routes=api.routes(recaller),
        standing=lambda tx: Standing(backlog=indexes.backlog(tx)),
        erase=erase,
        after_erase=indexes.caught_up,
        settle_restore=indexes.distrust,
    )
