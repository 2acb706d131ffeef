"""The routes of the diary page."""

from fastapi import APIRouter
from fastapi.responses import Response

from yanshi_console.site.dependencies import PageVisit
from yanshi_console.site.parts import part, rows_of
from yanshi_contracts.responder.diary import Diary, Topic

router = APIRouter()


@router.get("/diary")
async def show(visit: PageVisit) -> Response:
    query = {"order": "newest", "limit": 7, "cursor": visit.query.get("cursor")}
    days = await part(visit.api.page(visit.at("diary"), Diary, **query))
    chats = (item.chat for day in rows_of(days) for item in day.items)
    names = visit.api.names(visit.account, chats)
    return await visit.render("diary/page.html", days=days, names=names, topics=Topic)
