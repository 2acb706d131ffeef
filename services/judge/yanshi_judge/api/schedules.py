"""Schedules."""

import secrets
from functools import partial

from fastapi import APIRouter

from yanshi_contracts.common.base import Id, Page
from yanshi_contracts.judge.schedules import MakeSchedule, PlanBody, Schedule
from yanshi_judge.schedules.requests import ScheduleRequests
from yanshi_judge.schedules.store import asked_for, shown, soonest_in_account
from yanshi_runtime.database.base import Database
from yanshi_runtime.http.routing import Paging

_PATH = "/accounts/{account}/chats/{chat}/schedules"


def add_routes(router: APIRouter, database: Database, requests: ScheduleRequests) -> None:
    @router.get("/accounts/{account}/schedules")
    async def list_all_schedules(account: str, paging: Paging) -> Page[Schedule]:
        """The schedules that wait in any chat, soonest first."""
        skip, limit = paging.after, paging.limit
        read = partial(soonest_in_account, account=account, skip=skip, limit=limit + 1)
        items = await database.read(read)
        return Page(items=items[:limit], next=str(skip + limit) if items[limit:] else None)

    @router.post(_PATH)
    async def make_schedule(
        account: str, chat: Id, plan: PlanBody, key: Id | None = None
    ) -> Schedule:
        """A second call with the same `key` makes nothing new."""
        key = key or secrets.token_hex(16)
        asked = MakeSchedule(account=account, chat=chat, key=key, plan=plan)
        return await database.write(lambda tx: requests.make(tx, asked))

    @router.get(_PATH)
    async def list_schedules(account: str, chat: Id, paging: Paging) -> Page[Schedule]:
        """The schedules that still wait. What came of the others is in the chat's runs."""
        return await database.read(lambda tx: paging.page(tx, asked_for(account, chat), shown))

    @router.delete(_PATH + "/{id}")
    async def cancel_schedule(account: str, chat: Id, id: Id) -> Schedule:
        return await database.write(lambda tx: requests.cancel(tx, (account, chat), id))
