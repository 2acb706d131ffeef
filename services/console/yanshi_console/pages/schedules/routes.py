"""The routes of the schedules page."""

import hashlib
from datetime import date, datetime, time
from functools import partial

from fastapi import APIRouter
from fastapi.responses import Response
from pydantic import BaseModel

from yanshi_console.forms import picking
from yanshi_console.pages.schedules.timing import REPEATS, cron_for, repeat_of
from yanshi_console.site.dependencies import FormRequest, SignedInRequest
from yanshi_console.site.page_request import PageRequest
from yanshi_console.site.parts import part, rows_of
from yanshi_contracts.common.forms import TimeOfDay
from yanshi_contracts.judge.listings import SetChat
from yanshi_contracts.judge.schedules import PlanBody, Schedule
from yanshi_contracts.responder.coaching import ROUTINE_TAGS
from yanshi_runtime.errors import BadInput

router = APIRouter()


class _When(BaseModel):
    day: date
    time: TimeOfDay


@router.get("/schedules")
async def show(request: SignedInRequest) -> Response:
    cursor = request.query.get("cursor")
    waiting = await part(
        request.api.page(request.at("schedules"), Schedule, limit=30, cursor=cursor)
    )
    chats = sorted({each.chat for each in rows_of(waiting)})
    return await request.render(
        "schedules/page.html",
        waiting=waiting,
        names=request.names(chats),
        settings=_settings(request, chats),
        owner_chats={each.owner_chat for each in request.accounts},
        choices=picking.chats(request),
        repeats=REPEATS,
        repeat_of=repeat_of,
        routine_tags=ROUTINE_TAGS,
    )


@router.post("/schedules")
async def add(request: FormRequest) -> Response:
    if not request.text("text") or not request.text("chat"):
        raise BadInput("console.pages.schedules.incomplete")
    chat = await picking.picked(request.text("chat"), partial(picking.chats, request))
    cron = request.text("cron") or None
    at = None if cron else _time(request)
    if at is not None:
        cron = cron_for(request.text("repeat"), at)
    when = {"cron": cron, "starts_at": at} if cron else {"at": at}
    what = "compose" if request.text("what") == "compose" else "say"
    plan = when | {what: request.text("text"), "if_late": request.text("if_late")}
    # The same form makes one schedule, even when it is sent again after an unknown outcome.
    key = hashlib.sha256(repr((request.text("nonce"), plan)).encode()).hexdigest()[:32]
    address = request.at("chats", chat, "schedules")
    await request.api.call("POST", address, PlanBody.model_validate(plan), key=key)
    return request.done("schedules.added")


@router.post("/schedules/{id}/delete")
async def delete(request: FormRequest, id: str) -> Response:
    await request.api.call("DELETE", request.at("chats", request.text("chat"), "schedules", id))
    return request.done("done.deleted")


def _time(request: PageRequest) -> datetime:
    if not (request.text("day") and request.text("time")):
        raise BadInput("console.pages.schedules.no_time")
    when = _When.model_validate({name: request.text(name) for name in ("day", "time")})
    return datetime.combine(when.day, time.fromisoformat(when.time), request.now.tzinfo)


async def _settings(request: PageRequest, chats: list[str]) -> dict[str, SetChat]:
    found = await request.api.items(request.at("settings"), SetChat, chat=chats) if chats else []
    return {each.chat: each for each in found}
