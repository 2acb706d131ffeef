"""The judge's part of the API."""

from fastapi import APIRouter

from yanshi_judge.api import about, chats, personas, runs, schedules
from yanshi_judge.chats.editor import ChatEditor
from yanshi_judge.schedules.requests import ScheduleRequests
from yanshi_judge.turns.drafts import Drafts
from yanshi_judge.windows.scheduler import TurnScheduler
from yanshi_runtime.service.context import ServiceContext


def routes(
    context: ServiceContext,
    scheduler: TurnScheduler,
    editor: ChatEditor,
    schedule_requests: ScheduleRequests,
    drafts: Drafts,
) -> APIRouter:
    router = APIRouter()
    settings, clock, database = context.settings, context.clock, context.database
    personas.add_routes(router, settings, clock, database, editor)
    chats.add_routes(router, settings, clock, database, scheduler, editor)
    about.add_routes(router, settings, clock, database, editor)
    schedules.add_routes(router, database, schedule_requests)
    runs.add_routes(router, database, settings, clock, drafts)
    return router
