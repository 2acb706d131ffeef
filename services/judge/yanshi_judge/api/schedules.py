"""Schedules."""

import secrets

from fastapi import APIRouter
from sqlalchemy import select

from yanshi_contracts.common.base import Id, Page
from yanshi_contracts.judge.schedules import MakeSchedule, PlanBody, Schedule
from yanshi_judge.schedules.store import ScheduleStore, asked_for, shown
from yanshi_judge.tables import schedules
from yanshi_runtime.http.routing import Paging
from yanshi_runtime.service.context import ServiceContext

_PATH = "/accounts/{account}/chats/{chat}/schedules"


def add_routes(router: APIRouter, context: ServiceContext, timetable: ScheduleStore) -> None:
    @router.get("/accounts/{account}/schedules")
    async def list_all_schedules(account: str, paging: Paging) -> Page[Schedule]:
        """Those that wait in any chat, soonest first."""
        s, skip, limit = schedules.c, paging.after, paging.limit
        waits = (s.account == account, s.routine.is_(None), s.due_at.is_not(None))
        query = select(schedules).where(*waits).order_by(s.due_at, s.seq)
        rows = await context.database.read(lambda tx: tx.rows(query.offset(skip).limit(limit + 1)))
        items = [shown(**row._mapping) for row in rows[:limit]]
        return Page(items=items, next=str(skip + limit) if rows[limit:] else None)

    @router.post(_PATH)
    async def make_schedule(
        account: str, chat: Id, plan: PlanBody, key: Id | None = None
    ) -> Schedule:
        """A second call with the same `key` makes nothing new."""
        key = key or secrets.token_hex(16)
        asked = MakeSchedule(account=account, chat=chat, key=key, plan=plan)
        return await context.database.write(lambda tx: timetable.make(tx, asked))

    @router.get(_PATH)
    async def list_schedules(account: str, chat: Id, paging: Paging) -> Page[Schedule]:
        """Those that still wait. What came of the others is in the chat's runs."""
        return await context.database.read(
            lambda tx: paging.page(tx, asked_for(account, chat), shown)
        )

    @router.delete(_PATH + "/{id}")
    async def cancel_schedule(account: str, chat: Id, id: Id) -> Schedule:
        return await context.database.write(lambda tx: timetable.cancel(tx, (account, chat), id))
