"""The routes of the coach page."""

import asyncio

from fastapi import APIRouter
from fastapi.responses import Response

from yanshi_console.pages.chats.settings_form import read_settings
from yanshi_console.pages.coach.chart import DAYS, chart
from yanshi_console.site.client import path
from yanshi_console.site.dependencies import FormRequest, SignedInRequest
from yanshi_console.site.page_request import PageRequest
from yanshi_contracts.judge.chats import Mode
from yanshi_contracts.judge.schedules import Schedule
from yanshi_contracts.responder.coaching import EVENING, CoachedChat, Review
from yanshi_runtime.errors import NotFound

router = APIRouter()


@router.get("/coach")
async def first(request: SignedInRequest) -> Response:
    """Goes to the first coached chat of any account, since the coach often lives in the sandbox."""
    coached = sorted(await _coached(request), key=lambda key: key[0] != request.account)
    if not coached:
        return await request.render("coach/none.html")
    return request.done(None, to=request.url(path("coach", *coached[0])))


@router.get("/coach/{home}/{chat}")
async def show(request: SignedInRequest, home: str, chat: str) -> Response:
    """Shows a coached chat of the account `home`. Links stay on the chosen account."""
    address = path("accounts", home, "chats", chat, "reviews")
    query = {"order": "newest", "limit": DAYS, "cursor": request.query.get("cursor")}
    coached, reviews = await asyncio.gather(
        _coached(request), request.api.page(address, Review, **query)
    )
    if (home, chat) not in coached:
        raise NotFound("console.pages.coach.not_here")
    names = {
        name: await request.names((id for owner, id in coached if owner == name), account=name)
        for name in {owner for owner, _ in coached}
    }
    return await request.render(
        "coach/page.html",
        tabs=[(request.url(path("coach", owner, id)), names[owner][id]) for owner, id in coached],
        notes=coached[home, chat],
        current=request.url(path("coach", home, chat)),
        reviews=reviews,
        action=request.url(path("coach", home, chat)),
        will_ask=_will_ask(request, home, chat),
        chart=chart(reviews.items) if reviews.items else None,
    )


@router.post("/coach/{home}/{chat}")
async def save_review(request: FormRequest, home: str, chat: str) -> Response:
    body = {name: request.text(name) for name in ("mood", "today_done", "next_todo")}
    day = request.text("day") or request.now.date()
    await request.api.call("PUT", path("accounts", home, "chats", chat, "reviews", day), body)
    return request.done(to=request.url(request.here, day=None))


async def _will_ask(request: PageRequest, home: str, chat: str) -> bool:
    """Says whether the evening's question is scheduled, and free to go out."""
    address = path("accounts", home, "chats", chat, "schedules")
    schedules, settings = await asyncio.gather(
        request.api.items(address, Schedule), read_settings(request.api, home, chat)
    )
    is_free = settings.mode is Mode.LIVE and not settings.paused
    return is_free and any(each.tag == EVENING for each in schedules)


async def _coached(request: PageRequest) -> dict[tuple[str, str], CoachedChat]:
    found = await request.api.items("/coached", CoachedChat, limit=1000)
    return {(each.account, each.chat): each for each in found}
