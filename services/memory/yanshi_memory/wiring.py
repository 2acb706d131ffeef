"""Wiring for memory: the one file that knows which parts it runs on."""

from functools import partial
from typing import TYPE_CHECKING

from yanshi_contracts.ingest.history import ImportUndone, NameLinked
from yanshi_contracts.ingest.messages import HistoryArchived, MessageArchived
from yanshi_contracts.judge.configured import ChatConfigured
from yanshi_contracts.memory.promises import PromisesDue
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
from yanshi_runtime.service.context import ServiceContext, Wiring

if TYPE_CHECKING:
    from fastapi import APIRouter


def wire(context: ServiceContext) -> Wiring:
    indexes = Indexes(context)
    recaller = Recaller(context, indexes)
    learner, student = Learner(context, indexes), Student(context, indexes)
    hearing = Hearing(indexes, learner, student, context.withdraw)

    async def obey(command: MemoryCommand) -> CommandAnswer:
        def work(tx: Tx) -> CommandAnswer:
            indexes.changed(tx)
            return commands.carry_out(
                tx, command, local_now(context, command.account), context.withdraw
            )

        answer = await context.database.write(work)
        if command.person is not None:
            await context.eraser.sweep([command.person])
        return answer

    context.consume(MessageArchived, hearing.hear, linger_s=0.1)
    context.consume(HistoryArchived, hearing.hear_history, bulk=True)
    context.consume(NameLinked, hearing.relink)
    context.consume(ImportUndone, hearing.undo)
    context.consume(ChatConfigured, hearing.configure)
    context.bus.answer(Recall, recaller.recall)
    context.bus.answer(MemoryCommand, obey)
    context.bus.answer(
        DayPromises, lambda span: context.database.read(partial(promises.of_day, span))
    )
    context.bus.answer(PromisesDue, lambda asked: promises.due(context, asked))

    def routes() -> "APIRouter":
        from yanshi_memory import api

        return api.routes(context, indexes, recaller, learner, student)

    return Wiring(
        routes=routes,
        standing=partial(erasure.standing, indexes),
        privacy=erasure.privacy(indexes, context.withdraw),
        after_erase=partial(erasure.purged, context.database, indexes),
        settle_restore=indexes.distrust,
    )
