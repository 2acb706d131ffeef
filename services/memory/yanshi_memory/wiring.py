"""Wiring for memory: the one file that knows which parts it runs on."""

from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING

from yanshi_contracts.ingest.history import ImportUndone, NameLinked
from yanshi_contracts.ingest.messages import HistoryArchived, MessageArchived
from yanshi_contracts.judge.configured import ChatConfigured, PersonaRenamed
from yanshi_contracts.memory.promises import PromisesDue
from yanshi_contracts.memory.recall import MemoryCommand, Recall
from yanshi_contracts.responder.diary import DayPromises
from yanshi_memory import audit, erasure, tables
from yanshi_memory.index.indexes import Indexes
from yanshi_memory.items.consumer import Consumer
from yanshi_memory.learning.history_learner import HistoryLearner
from yanshi_memory.learning.live_learner import SWEEP, LiveLearner
from yanshi_memory.memories import promise_store, upgrade_store
from yanshi_memory.memories.commands import Commands
from yanshi_memory.memories.relationship_store import follow_renames
from yanshi_memory.recall.answering import Recaller
from yanshi_runtime.service.context import ServiceContext, Wiring

if TYPE_CHECKING:
    from fastapi import APIRouter


def wire(context: ServiceContext) -> Wiring:
    settings, clock, database = context.settings, context.clock, context.database
    indexes = _start_indexes(context)
    learner, history_learner = _start_learners(context, indexes)
    recaller = Recaller(settings, clock, database, indexes)
    consumer = Consumer(indexes, learner, history_learner, context.withdraw, context.settings)
    commands = Commands(
        settings,
        clock,
        database,
        indexes,
        context.withdraw,
        # The eraser is made after the wiring.
        sweep=lambda people: context.eraser.sweep(people),
    )

    context.background(lambda: indexes.write(upgrade_store.sort_out))
    context.consume(MessageArchived, consumer.store_messages, linger_s=0.1, gathers_floods=True)
    context.consume(HistoryArchived, consumer.store_history, bulk=True)
    context.consume(NameLinked, consumer.relink)
    context.consume(ImportUndone, consumer.undo)
    context.consume(ChatConfigured, consumer.configure)
    context.consume(PersonaRenamed, follow_renames)
    context.bus.answer(Recall, recaller.recall)
    context.bus.answer(MemoryCommand, commands.answer)
    context.bus.answer(DayPromises, lambda span: database.read(partial(promise_store.of_day, span)))
    context.bus.answer(PromisesDue, lambda asked: database.read(partial(promise_store.due, asked)))

    def routes() -> "APIRouter":
        from yanshi_memory import api

        return api.routes(context, indexes, recaller, learner, history_learner)

    return Wiring(
        routes=routes,
        backlog=partial(audit.backlog_report, indexes),
        privacy=erasure.privacy(indexes, context.withdraw),
        after_erase=partial(erasure.purged, context.database, indexes),
        settle_restore=indexes.rebuild_after_restore,
    )


def _start_indexes(context: ServiceContext) -> Indexes:
    indexes = Indexes(context.settings, context.clock, context.database, context.journal)
    if indexes.meanings is None:
        context.background(indexes.drop_meanings)
    context.hold(indexes.sole_use())
    for indexer in indexes.indexers:
        context.hold(indexer)
        context.background(indexer.run)
    return indexes


def _start_learners(
    context: ServiceContext, indexes: Indexes
) -> tuple[LiveLearner, HistoryLearner]:
    parts = (context.settings, context.clock, context.database, context.journal)
    longest_wait = timedelta(hours=25)
    live_jobs = context.jobs(tables.chats, limit=2, longest_wait=longest_wait)
    history_jobs = context.jobs(tables.history_jobs, limit=2, longest_wait=longest_wait)
    live = LiveLearner(*parts, live_jobs, indexes)
    history = HistoryLearner(*parts, history_jobs, indexes)
    if live.is_on:
        context.hold(live)
        context.hold(history)
        context.work(live_jobs, live.learn, live.retry, grace_s=0)
        context.work(history_jobs, history.learn, history.retry, grace_s=0)
        context.every(SWEEP, live.sweep)
    return live, history
