"""The responder's part of the API."""

from fastapi import APIRouter

from yanshi_responder.api import trials, turns
from yanshi_responder.tools.toolbox import Toolbox
from yanshi_responder.tools.writes.actions import Actions
from yanshi_runtime.service.context import ServiceContext


def routes(context: ServiceContext, writes: Actions, toolbox: Toolbox) -> APIRouter:
    router = APIRouter()
    turns.add_routes(router, context, writes, toolbox)
    trials.add_routes(router, context)
    return router
