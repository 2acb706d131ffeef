"""The judge's part of the API."""

from fastapi import APIRouter

from yanshi_judge.api import chats, personas, runs, schedules
from yanshi_judge.schedules.store import Timetable
from yanshi_judge.turns.drafts import Drafts
from yanshi_judge.windows.scheduler import Floor
from yanshi_runtime.service.context import Node


def routes(node: Node, floor: Floor, timetable: Timetable, drafts: Drafts) -> APIRouter:
    router = APIRouter()
    personas.add_routes(router, node)
    chats.add_routes(router, node, floor, timetable)
    schedules.add_routes(router, node, timetable)
    runs.add_routes(router, node, drafts)
    return router
