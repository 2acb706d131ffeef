"""The routes of the schedules page."""

import hashlib
import secrets
from datetime import datetime

from fastapi import APIRouter
from fastapi.responses import Response

from yanshi_console.pages.schedules.timing import REPEATS, cron_for, in_words
from yanshi_console.site.dependencies import FormRequest, SignedInRequest
from yanshi_console.site.page_request import PageRequest
from yanshi_console.site.parts import part, rows_of
from yanshi_contracts.ingest.browsing import ListedChat
from yanshi_contracts.judge.chats import Mode
from yanshi_contracts.judge.listings import SetChat
from yanshi_contracts.judge.schedules import PlanBody, Schedule
from yanshi_runtime.errors import BadInput

router = APIRouter()


@router.get("/schedules")
async def show(request: SignedInRequest) -> Response:
    api, query = request.api, request.query
    waiting = await part(
        api.page(request.at("schedules"), Schedule, limit=30, cursor=query.get("cursor"))
    )
    chats = sorted({each.chat for each in rows_of(waiting)})
    return await request.render(
        "schedules/page.html",
        waiting=waiting,
        names=request.names(chats),
        modes=_modes(request, chats),
        choices=api.page(request.at("chats"), ListedChat, q=query.get("q"), limit=30),
        repeats=REPEATS,
        nonce=secrets.token_hex(8),
        in_words=in_words,
    )


@router.post("/schedules")
async def add(request: FormRequest) -> Response:
    if not request.text("text") or not request.text("chat"):
        raise BadInput("console.pages.schedules.incomplete")
    cron = request.text("cron") or None
    at = None if cron else _time(request)
    if at is not None:
        cron = cron_for(request.text("repeat"), at)
    when = {"cron": cron, "starts_at": at} if cron else {"at": at}
    what = "compose" if request.text("what") == "compose" else "say"
    plan = when | {what: request.text("text"), "if_late": request.text("if_late")}
    address = request.at("chats", request.text("chat"), "schedules")
    # The same form sent twice makes one schedule. Edited in between, it makes two.
    key = hashlib.sha256(repr((request.text("nonce"), plan)).encode()).hexdigest()[:32]
    await request.api.call("POST", address, PlanBody.model_validate(plan), key=key)
    return request.done("schedules.added")


@router.post("/schedules/{id}/delete")
async def delete(request: FormRequest, id: str) -> Response:
    await request.api.call("DELETE", request.at("chats", request.text("chat"), "schedules", id))
    return request.done("done.deleted")


def _time(request: PageRequest) -> datetime:
    try:
        return datetime.fromisoformat(request.text("at")).replace(tzinfo=request.now.tzinfo)
    except ValueError:
        raise BadInput("console.pages.schedules.no_time") from None


async def _modes(request: PageRequest, chats: list[str]) -> dict[str, Mode]:
    found = await request.api.items(request.at("settings"), SetChat, chat=chats) if chats else []
    return {each.chat: each.mode for each in found}
