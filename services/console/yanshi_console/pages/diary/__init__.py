"""The diary: the twin's account of each day, with the messages behind each item."""

from starlette.responses import Response

from yanshi_console.site.parts import part, rows_of
from yanshi_console.site.routing import Pages
from yanshi_console.site.visit import Visit
from yanshi_contracts.diary import Diary, Topic

pages = Pages()


@pages.get("/diary")
async def show(visit: Visit) -> Response:
    query = {"order": "newest", "limit": 7, "cursor": visit.query.get("cursor")}
    days = await part(visit.api.page(visit.at("diary"), Diary, **query))
    chats = (item.chat for day in rows_of(days) for item in day.items)
    names = visit.api.names(visit.account, chats)
    return await visit.render("diary/page.html", days=days, names=names, topics=Topic)
