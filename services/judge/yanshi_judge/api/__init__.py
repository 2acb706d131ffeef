"""The judge's part of the API."""

from fastapi import APIRouter

from yanshi_judge.api import chats, personas, runs, schedules
from yanshi_judge.drafts import Drafts
from yanshi_judge.floor import Floor
from yanshi_judge.timing.schedules import Timetable
from yanshi_runtime.node import Node


def routes(node: Node, floor: Floor, timetable: Timetable, drafts: Drafts) -> APIRouter:
    router = APIRouter()
    personas.add_routes(router, node)
    chats.add_routes(router, node, floor, timetable)
    schedules.add_routes(router, node, timetable)
    runs.add_routes(router, node, drafts)
    return router
