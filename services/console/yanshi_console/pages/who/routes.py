"""The routes of the page on who is who."""

from fastapi import APIRouter
from fastapi.responses import Response

from yanshi_console.pages.who.rows import read_screen
from yanshi_console.site.dependencies import FormRequest, SignedInRequest
from yanshi_console.site.page_request import PageRequest
from yanshi_contracts.judge.owner.about import Confirmation, Confirmed
from yanshi_runtime.errors import BadInput

router = APIRouter()


@router.get("/who")
async def show(request: SignedInRequest) -> Response:
    return await request.render("who/page.html", screen=read_screen(request))


@router.post("/who")
async def confirm(request: FormRequest) -> Response:
    ticked = [each for each in request.form.getlist("confirm") if isinstance(each, str)]
    if not ticked:
        raise BadInput("console.pages.who.none_ticked")
    items = tuple(_typed(request, chat) for chat in ticked)
    await request.api.call("PUT", request.at("relations"), Confirmation(items=items))
    return request.done("who.saved")


def _typed(request: PageRequest, chat: str) -> Confirmed:
    texts = {name: request.text(f"{name}:{chat}") for name in ("relation", "calls_them")}
    optional = {name: request.text(f"{name}:{chat}") or None for name in ("closeness", "circle")}
    return Confirmed.model_validate({"chat": chat, **texts, **optional})
