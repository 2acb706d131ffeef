"""The routes of the playground page."""

import hashlib
import secrets

from fastapi import APIRouter
from fastapi.responses import Response

from yanshi_channels.wechat import WECHAT
from yanshi_channels.wechat.ids import GROUP_SUFFIX
from yanshi_console.pages.talk import sandbox
from yanshi_console.site.dependencies import FormVisit, PageVisit
from yanshi_console.site.parts import part, rows_of
from yanshi_console.site.visit import Visit
from yanshi_contracts.judge.chats import ChatChange, Speak
from yanshi_runtime.errors import BadInput

router = APIRouter()

PEOPLE = ("lin", "zhou", "wang", "fei")
OWNER = "owner"
# As in a real group, but quicker to answer, and to come back after the owner has typed.
_LIKE_A_GROUP = ChatChange(speak=Speak.JUDGED, quiet_ms=500, step_back_s=30, commands=True)


def _chat(visit: Visit, persona: str) -> str:
    """Each persona has a group of its own, and another for each fresh start."""
    scene = f"{persona}\n{visit.query.get('scene', '')}".encode()
    return f"playground-{hashlib.blake2s(scene, digest_size=4).hexdigest()}{GROUP_SUFFIX}"


@router.get("/playground")
async def show(visit: PageVisit) -> Response:
    persona = visit.query.get("persona", "")
    if not persona:
        persona = next(iter(rows_of(await part(sandbox.read_cast(visit, coaches=False)))), "")
    return await visit.render(
        "playground/page.html",
        persona=persona,
        speakers=(*PEOPLE, OWNER),
        fresh_scene=secrets.token_hex(3),
        **sandbox.shown(visit, _chat(visit, persona)),
    )


@router.post("/playground")
async def say(visit: FormVisit) -> Response:
    persona, speaker = visit.text("persona"), visit.text("speaker")
    if speaker not in (*PEOPLE, OWNER):
        raise BadInput(visit.t("playground.who"))
    line: dict[str, object] = {"from_me": True}
    if speaker != OWNER:
        line = {"sender": f"playground-{speaker}", "sender_name": visit.t(f"playground.{speaker}")}
        if visit.text("mention"):
            text = f"@{visit.t('chats.twin')}{WECHAT.after_mention}{visit.text('text')}"
            line |= {"mentions_me": True, "text": text}
    await sandbox.say(visit, _chat(visit, persona), _LIKE_A_GROUP, **line)
    return visit.done(None)
