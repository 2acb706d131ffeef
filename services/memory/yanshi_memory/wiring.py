"""Wiring for memory: the one file that knows which parts it runs on."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from yanshi_contracts.audit import Standing
from yanshi_contracts.configured import ChatConfigured
from yanshi_contracts.diary import DayPromises
from yanshi_contracts.erasure import PersonErased
from yanshi_contracts.groups import PromisesDue
from yanshi_contracts.history import ImportUndone, NameLinked
from yanshi_contracts.messages import ArchivedMessage, HistoryArchived, MessageArchived
from yanshi_contracts.recall import CommandAnswer, MemoryCommand, Recall
from yanshi_memory import commands, day, promises
from yanshi_memory.audience import room
from yanshi_memory.indexes import Indexes
from yanshi_memory.learning.learner import Learner
from yanshi_memory.learning.student import Student
from yanshi_memory.recall import Recaller
from yanshi_memory.store import batches, chats, erasure, items, links, memories, progress
from yanshi_memory.times import local_now
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.node import Node, Wiring

if TYPE_CHECKING:
    from fastapi import APIRouter


def wire(node: Node) -> Wiring:
    indexes = Indexes(node)
    recaller = Recaller(node, indexes)
    learner, student = Learner(node, indexes), Student(node, indexes)

    def hear(tx: Tx, messages: Sequence[ArchivedMessage]) -> None:
        if items.add_messages(tx, messages, embed=indexes.meanings is not None):
            memories.remove_unfounded(tx)
        tx.after_commit(learner.heard)
        indexes.changed(tx)

    def hear_history(tx: Tx, messages: Sequence[ArchivedMessage]) -> None:
        hear(tx, messages)
        student.resume(tx, {room(message.account, message.chat) for message in messages})

    def relink(tx: Tx, linked: list[NameLinked]) -> None:
        links.relink(tx, linked)
        indexes.changed(tx)

    def undo(tx: Tx, events: list[ImportUndone]) -> None:
        from yanshi_memory.store.undone import take_out

        take_out(tx, events)
        indexes.changed(tx)

    def configure(tx: Tx, changes: list[ChatConfigured]) -> None:
        for change in changes:
            if switched_on := chats.configure(tx, change):
                batches.start_from(tx, switched_on, change.at)
                tx.after_commit(learner.heard)
                student.resume(tx, switched_on)
                if indexes.meanings:
                    progress.offer_to_embedder(tx, switched_on)
                    indexes.changed(tx)

    async def obey(command: MemoryCommand) -> CommandAnswer:
        def work(tx: Tx) -> CommandAnswer:
            indexes.changed(tx)
            return commands.carry_out(tx, command, local_now(node, command.account))

        return await node.database.write(work)

    def erase(tx: Tx, erased: PersonErased) -> None:
        erasure.erase(tx, erased)
        erasure.erase_notices(node.settings, tx, erased)
        indexes.changed(tx)

    node.consume(MessageArchived, hear, linger_s=0.1)
    node.consume(HistoryArchived, hear_history, bulk=True)
    node.consume(NameLinked, relink)
    node.consume(ImportUndone, undo)
    node.consume(ChatConfigured, configure)
    node.bus.answer(Recall, recaller.recall)
    node.bus.answer(MemoryCommand, obey)
    node.bus.answer(DayPromises, lambda span: node.database.read(lambda tx: day.promised(span, tx)))
    node.bus.answer(PromisesDue, lambda asked: promises.due(node, asked))

    def routes() -> "APIRouter":
        from yanshi_memory import api, distilling_api

        router = api.routes(node, indexes, recaller, learner, student)
        distilling_api.add_routes(router, node)
        return router

    return Wiring(
        routes=routes,
        standing=lambda tx: Standing(backlog=indexes.backlog(tx)),
        erase=erase,
        after_erase=indexes.caught_up,
        settle_restore=indexes.distrust,
    )
