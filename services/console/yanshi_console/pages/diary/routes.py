"""The routes of the diary page."""

from fastapi import APIRouter
from fastapi.responses import Response

from yanshi_console.site.dependencies import SignedInRequest
from yanshi_console.site.parts import part, rows_of
from yanshi_contracts.responder.diary import Diary, Topic

router = APIRouter()


@router.get("/diary")
async def show(request: SignedInRequest) -> Response:
    query = {"order": "newest", "limit": 7, "cursor": request.query.get("cursor")}
    days = await part(request.api.page(request.at("diary"), Diary, **query))
    chats = (item.chat for day in rows_of(days) for item in day.items)
    names = request.names(chats)
    return await request.render("diary/page.html", days=days, names=names, topics=Topic)
