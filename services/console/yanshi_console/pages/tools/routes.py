"""The routes of the tools page."""

from fastapi import APIRouter
from fastapi.responses import Response

from yanshi_console.site.dependencies import FormRequest, SignedInRequest
from yanshi_console.site.parts import part, rows_of
from yanshi_contracts.responder.tools import Action, Confirmation

router = APIRouter()


@router.get("/tools")
async def show(request: SignedInRequest) -> Response:
    api, cursor = request.api, request.query.get("cursor")
    actions = await part(
        api.page(request.at("actions"), Action, order="newest", limit=30, cursor=cursor)
    )
    return await request.render(
        "tools/page.html",
        sets=api.get("/tools", dict[str, list[str]]),
        actions=actions,
        names=request.names(each.chat for each in rows_of(actions)),
    )


@router.post("/tools/actions/{number}")
async def decide(request: FormRequest, number: str) -> Response:
    word = Confirmation(confirm=request.text("confirm") == "yes")
    await request.api.call("POST", request.at("actions", number), word)
    return request.done("tools.confirmed" if word.confirm else "tools.denied")
