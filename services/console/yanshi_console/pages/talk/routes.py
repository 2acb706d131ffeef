"""The routes of the talk page."""

from fastapi import APIRouter
from fastapi.responses import Response

from yanshi_console.pages.talk import sandbox
from yanshi_console.site.dependencies import FormVisit, PageVisit
from yanshi_console.site.visit import Visit
from yanshi_contracts.judge.chats import ChatChange, Speak
from yanshi_runtime.settings.accounts import SANDBOX

router = APIRouter()

TWIN, COACH = "web", "coach"
_AT_ONCE = ChatChange(speak=Speak.ADDRESSED, quiet_ms=0)


def _chat(visit: Visit) -> str:
    return COACH if visit.query.get("with") == COACH else TWIN


@router.get("/talk")
async def show(visit: PageVisit) -> Response:
    chat = _chat(visit)
    place = f"{SANDBOX}/{chat}"
    return await visit.render(
        "talk/page.html",
        is_coach=chat == COACH,
        place=place,
        owned=[each.name for each in visit.accounts if each.owner_chat == place],
        **sandbox.shown(visit, chat, coaches=chat == COACH),
    )


@router.post("/talk")
async def say(visit: FormVisit) -> Response:
    await sandbox.say(visit, _chat(visit), _AT_ONCE, sender_name=visit.t("talk.me"))
    return visit.done(None)
