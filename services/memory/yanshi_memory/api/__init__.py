"""Memory's part of the API."""

from fastapi import APIRouter

from yanshi_memory.api import distilling, learning, memories
from yanshi_memory.index.indexes import Indexes
from yanshi_memory.learning.history_learner import Student
from yanshi_memory.learning.learner import Learner
from yanshi_memory.recall.answering import Recaller
from yanshi_runtime.service.context import ServiceContext


def routes(
    context: ServiceContext,
    indexes: Indexes,
    recaller: Recaller,
    learner: Learner,
    student: Student,
) -> APIRouter:
    router = APIRouter()
    memories.add_routes(router, context, indexes, recaller)
    learning.add_routes(router, context, indexes, learner, student)
    distilling.add_routes(router, context)
    return router
