"""The judge's part of the API."""

from fastapi import APIRouter

from yanshi_judge.api import (
    about,
    chats,
    inbox,
    lessons,
    personas,
    reading,
    runs,
    schedules,
    style_notes,
)
from yanshi_judge.chats.editor import ChatEditor
from yanshi_judge.inbox.answering import Answers
from yanshi_judge.inbox.showing import ItemViews
from yanshi_judge.reading.reader import Reader
from yanshi_judge.schedules.requests import ScheduleRequests
from yanshi_judge.snapshots.recalling import Recaller
from yanshi_judge.style_notes.studying import StyleStudies
from yanshi_judge.windows.scheduler import TurnScheduler
from yanshi_runtime.service.context import ServiceContext


def routes(
    context: ServiceContext,
    scheduler: TurnScheduler,
    editor: ChatEditor,
    schedule_requests: ScheduleRequests,
    item_views: ItemViews,
    answers: Answers,
    style_studies: StyleStudies,
) -> APIRouter:
    router = APIRouter()
    settings, clock, database = context.settings, context.clock, context.database
    personas.add_routes(router, settings, clock, database, editor, Recaller(context.bus, database))
    chats.add_routes(router, settings, clock, database, scheduler, editor)
    about.add_routes(router, settings, clock, database, editor)
    schedules.add_routes(router, database, schedule_requests)
    runs.add_routes(router, database, settings, clock)
    inbox.add_routes(router, database, context.bus, item_views, answers)
    lessons.add_routes(router, settings, clock, database)
    style_notes.add_routes(router, database, style_studies)
    reading.add_routes(router, settings, Reader(settings, clock, database, context.bus, item_views))
    return router
