"""Tools: what the twin can use, what it has done with them, and what waits for a yes."""

from starlette.responses import Response

from yanshi_console.site.parts import part, rows_of
from yanshi_console.site.routing import Pages
from yanshi_console.site.visit import Visit
from yanshi_contracts.tools import Action, Confirmation

pages = Pages()


@pages.get("/tools")
async def show(visit: Visit) -> Response:
    api, cursor = visit.api, visit.query.get("cursor")
    actions = await part(
        api.page(visit.at("actions"), Action, order="newest", limit=30, cursor=cursor)
    )
    return await visit.render(
        "tools/page.html",
        sets=api.get("/tools", dict[str, list[str]]),
        actions=actions,
        names=api.names(visit.account, (each.chat for each in rows_of(actions))),
    )


@pages.post("/tools/actions/{number}")
async def decide(visit: Visit, number: str) -> Response:
    word = Confirmation(confirm=visit.text("confirm") == "yes")
    await visit.api.call("POST", visit.at("actions", number), word)
    return visit.done("tools.confirmed" if word.confirm else "tools.denied")
