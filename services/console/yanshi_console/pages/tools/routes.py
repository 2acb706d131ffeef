"""The routes of the tools page."""

from fastapi import APIRouter
from fastapi.responses import Response

from yanshi_console.site.dependencies import FormVisit, PageVisit
from yanshi_console.site.parts import part, rows_of
from yanshi_contracts.responder.tools import Action, Confirmation

router = APIRouter()


@router.get("/tools")
async def show(visit: PageVisit) -> Response:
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


@router.post("/tools/actions/{number}")
async def decide(visit: FormVisit, number: str) -> Response:
    word = Confirmation(confirm=visit.text("confirm") == "yes")
    await visit.api.call("POST", visit.at("actions", number), word)
    return visit.done("tools.confirmed" if word.confirm else "tools.denied")
