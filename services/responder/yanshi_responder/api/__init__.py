"""The responder's part of the API."""

from fastapi import APIRouter

from yanshi_responder.api import coach, models, tools, trials, turns
from yanshi_responder.tools.toolbox import Toolbox
from yanshi_responder.tools.writes.store import ActionStore
from yanshi_runtime.service.context import ServiceContext


def routes(context: ServiceContext, actions: ActionStore, toolbox: Toolbox) -> APIRouter:
    router = APIRouter()
    settings, database = context.settings, context.database
    turns.add_routes(router, database)
    tools.add_routes(router, settings, database, actions, toolbox)
    coach.add_routes(router, settings, database, context.clock)
    trials.add_routes(router, settings, context.clock)
    models.add_routes(router, settings, database, context.clock)
    return router
