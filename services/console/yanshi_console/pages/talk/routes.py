"""The routes of the talk page."""

from fastapi import APIRouter
from fastapi.responses import Response

from yanshi_console.pages.talk import sandbox
from yanshi_console.site.dependencies import FormRequest, SignedInRequest
from yanshi_console.site.page_request import PageRequest
from yanshi_contracts.judge.chats import ChatChange, Speak
from yanshi_runtime.settings.accounts import SANDBOX

router = APIRouter()

TWIN, COACH = "web", "coach"
_AT_ONCE = ChatChange(speak=Speak.ADDRESSED, quiet_ms=0)


def _chat(request: PageRequest) -> str:
    return COACH if request.query.get("with") == COACH else TWIN


@router.get("/talk")
async def show(request: SignedInRequest) -> Response:
    chat = _chat(request)
    place = f"{SANDBOX}/{chat}"
    return await request.render(
        "talk/page.html",
        is_coach=chat == COACH,
        place=place,
        owned=[each.name for each in request.accounts if each.owner_chat == place],
        **sandbox.shown(request, chat, coaches=chat == COACH),
    )


@router.post("/talk")
async def say(request: FormRequest) -> Response:
    await sandbox.say(
        request, _chat(request), request.text("persona"), _AT_ONCE, sender_name=request.t("talk.me")
    )
    return request.done(None)
