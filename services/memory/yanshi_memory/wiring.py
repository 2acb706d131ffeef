"""Wiring for memory: the one file that knows which parts it runs on."""

from functools import partial
from typing import TYPE_CHECKING

from yanshi_contracts.ingest.history import ImportUndone, NameLinked
from yanshi_contracts.ingest.lookups import PromisesDue
from yanshi_contracts.ingest.messages import HistoryArchived, MessageArchived
from yanshi_contracts.judge.configured import ChatConfigured
from yanshi_contracts.memory.recall import CommandAnswer, MemoryCommand, Recall
from yanshi_contracts.responder.diary import DayPromises
from yanshi_memory import erasure
from yanshi_memory.index.indexes import Indexes
from yanshi_memory.items.consumer import Hearing
from yanshi_memory.items.times import local_now
from yanshi_memory.learning.history_learner import Student
from yanshi_memory.learning.learner import Learner
from yanshi_memory.memories import commands, promises
from yanshi_memory.recall.answering import Recaller
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.service.context import Node, Wiring

if TYPE_CHECKING:
    from fastapi import APIRouter


def wire(node: Node) -> Wiring:
    indexes = Indexes(node)
    recaller = Recaller(node, indexes)
    learner, student = Learner(node, indexes), Student(node, indexes)
    hearing = Hearing(indexes, learner, student, node.withdraw)

    async def obey(command: MemoryCommand) -> CommandAnswer:
        def work(tx: Tx) -> CommandAnswer:
            indexes.changed(tx)
            return commands.carry_out(tx, command, local_now(node, command.account), node.withdraw)

        answer = await node.database.write(work)
        if command.person is not None:
            await node.eraser.sweep([command.person])
        return answer

    node.consume(MessageArchived, hearing.hear, linger_s=0.1)
    node.consume(HistoryArchived, hearing.hear_history, bulk=True)
    node.consume(NameLinked, hearing.relink)
    node.consume(ImportUndone, hearing.undo)
    node.consume(ChatConfigured, hearing.configure)
    node.bus.answer(Recall, recaller.recall)
    node.bus.answer(MemoryCommand, obey)
    node.bus.answer(DayPromises, lambda span: node.database.read(partial(promises.of_day, span)))
    node.bus.answer(PromisesDue, lambda asked: promises.due(node, asked))

    def routes() -> "APIRouter":
        from yanshi_memory import api

        return api.routes(node, indexes, recaller, learner, student)

    return Wiring(
        routes=routes,
        standing=partial(erasure.standing, indexes),
        privacy=erasure.privacy(indexes, node.withdraw),
        after_erase=partial(erasure.purged, node.database, indexes),
        settle_restore=indexes.distrust,
    )
