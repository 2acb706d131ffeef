"""The routes of the coach page."""

import asyncio

from fastapi import APIRouter
from fastapi.responses import Response

from yanshi_console.pages.coach.chart import DAYS, chart
from yanshi_console.site.client import path
from yanshi_console.site.dependencies import PageVisit
from yanshi_console.site.visit import Visit
from yanshi_contracts.responder.coaching import CoachedChat, Review
from yanshi_runtime.errors import NotFound

router = APIRouter()


@router.get("/coach")
async def first(visit: PageVisit) -> Response:
    """The coach often lives in the sandbox, so other accounts are looked in too."""
    coached = sorted(await _coached(visit), key=lambda key: key[0] != visit.account)
    if not coached:
        return await visit.render("coach/none.html")
    return visit.done(None, to=visit.url(path("coach", *coached[0])))


@router.get("/coach/{home}/{chat}")
async def show(visit: PageVisit, home: str, chat: str) -> Response:
    """`home` is the chat's account. The other pages stay on the one that was chosen."""
    address = path("accounts", home, "chats", chat, "reviews")
    query = {"order": "newest", "limit": DAYS, "cursor": visit.query.get("cursor")}
    coached, reviews = await asyncio.gather(
        _coached(visit), visit.api.page(address, Review, **query)
    )
    if (home, chat) not in coached:
        raise NotFound(visit.t("coach.not_here"))
    names = {
        name: await visit.api.names(name, (id for owner, id in coached if owner == name))
        for name in {owner for owner, _ in coached}
    }
    return await visit.render(
        "coach/page.html",
        tabs=[(visit.url(path("coach", owner, id)), names[owner][id]) for owner, id in coached],
        notes=coached[home, chat],
        current=visit.url(path("coach", home, chat)),
        reviews=reviews,
        chart=chart(reviews.items) if reviews.items else None,
    )


async def _coached(visit: Visit) -> dict[tuple[str, str], CoachedChat]:
    found = await visit.api.items("/coached", CoachedChat, limit=1000)
    return {(each.account, each.chat): each for each in found}
