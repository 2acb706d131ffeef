"""Memory's part of the API."""

from fastapi import APIRouter

from yanshi_memory.api import distilling, learning, memories
from yanshi_memory.index.indexes import Indexes
from yanshi_memory.learning.history_learner import HistoryLearner
from yanshi_memory.learning.live_learner import LiveLearner
from yanshi_memory.recall.answering import Recaller
from yanshi_runtime.service.context import ServiceContext


def routes(
    context: ServiceContext,
    indexes: Indexes,
    recaller: Recaller,
    learner: LiveLearner,
    history_learner: HistoryLearner,
) -> APIRouter:
    router = APIRouter()
    settings, clock, database = context.settings, context.clock, context.database
    memories.add_routes(router, settings, clock, database, indexes, recaller, context.withdraw)
    learning.add_routes(router, settings, clock, database, indexes, learner, history_learner)
    distilling.add_routes(router, settings, clock)
    return router
