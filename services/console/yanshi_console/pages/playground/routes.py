"""The routes of the playground page."""

import hashlib
import secrets

from fastapi import APIRouter
from fastapi.responses import Response

from yanshi_channels.sandbox import CHANNEL, group_id
from yanshi_console.pages.talk import sandbox
from yanshi_console.site.dependencies import FormRequest, SignedInRequest
from yanshi_console.site.page_request import PageRequest
from yanshi_console.site.parts import part, rows_of
from yanshi_contracts.judge.chats import ChatChange, Speak
from yanshi_runtime.errors import BadInput

router = APIRouter()

PEOPLE = ("lin", "zhou", "wang", "fei")
OWNER = "owner"
# As in a real group, but quicker to answer, and to come back after the owner has typed.
_LIKE_A_GROUP = ChatChange(speak=Speak.JUDGED, quiet_ms=500, step_back_s=30, commands=True)


def _chat(request: PageRequest, persona: str) -> str:
    """Returns the id of a persona's group, which is another for each fresh start."""
    scene = f"{persona}\n{request.query.get('scene', '')}".encode()
    return group_id(f"playground-{hashlib.blake2s(scene, digest_size=4).hexdigest()}")


@router.get("/playground")
async def show(request: SignedInRequest) -> Response:
    persona = request.query.get("persona", "")
    if not persona:
        persona = next(iter(rows_of(await part(sandbox.read_personas(request, coaches=False)))), "")
    return await request.render(
        "playground/page.html",
        persona=persona,
        speakers=(*PEOPLE, OWNER),
        fresh_scene=secrets.token_hex(3),
        **sandbox.shown(request, _chat(request, persona)),
    )


@router.post("/playground")
async def say(request: FormRequest) -> Response:
    shown, speaker = request.text("shown_persona"), request.text("speaker")
    persona = request.text("persona") or shown
    if speaker not in (*PEOPLE, OWNER):
        raise BadInput("console.pages.playground.who")
    line: dict[str, object] = {"from_me": True}
    if speaker != OWNER:
        line = {
            "sender": f"playground-{speaker}",
            "sender_name": request.t(f"playground.{speaker}"),
        }
        if request.text("mention"):
            mention = f"@{request.t('chats.twin')}{CHANNEL.app.after_mention}"
            text = mention + request.text("text")
            line |= {"mentions_me": True, "text": text}
    await sandbox.say(request, _chat(request, persona), persona, _LIKE_A_GROUP, **line)
    if persona == shown:
        return request.done(None)
    return request.done(None, to=request.url(request.here, persona=persona))
