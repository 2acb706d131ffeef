"""Schedules."""

import secrets

from fastapi import APIRouter

from yanshi_contracts.base import Id, Page
from yanshi_contracts.schedules import MakeSchedule, PlanBody, Schedule
from yanshi_judge.timing.schedules import Timetable, asked_for, shown
from yanshi_runtime.node import Node
from yanshi_runtime.web import Paging

_PATH = "/accounts/{account}/chats/{chat}/schedules"


def add_routes(router: APIRouter, node: Node, timetable: Timetable) -> None:
    @router.post(_PATH)
    async def make_schedule(account: str, chat: Id, plan: PlanBody) -> Schedule:
        asked = MakeSchedule(account=account, chat=chat, key=secrets.token_hex(16), plan=plan)
        return await node.database.write(lambda tx: timetable.make(tx, asked))

    @router.get(_PATH)
    async def list_schedules(account: str, chat: Id, paging: Paging) -> Page[Schedule]:
        """Those that still wait. What came of the others is in the chat's runs."""
        return await node.database.read(lambda tx: paging.page(tx, asked_for(account, chat), shown))

    @router.delete(_PATH + "/{id}")
    async def cancel_schedule(account: str, chat: Id, id: Id) -> Schedule:
        return await node.database.write(lambda tx: timetable.cancel(tx, (account, chat), id))
