"""The judge's part of the API."""

from fastapi import APIRouter

from yanshi_judge.api import chats, personas, runs, schedules
from yanshi_judge.schedules.store import ScheduleStore
from yanshi_judge.turns.drafts import Drafts
from yanshi_judge.windows.scheduler import TurnScheduler
from yanshi_runtime.service.context import ServiceContext


def routes(
    context: ServiceContext, scheduler: TurnScheduler, timetable: ScheduleStore, drafts: Drafts
) -> APIRouter:
    router = APIRouter()
    personas.add_routes(router, context)
    chats.add_routes(router, context, scheduler, timetable)
    schedules.add_routes(router, context, timetable)
    runs.add_routes(router, context, drafts)
    return router
