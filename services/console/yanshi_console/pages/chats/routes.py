"""The routes of the chats page."""

from dataclasses import replace

from fastapi import APIRouter
from fastapi.responses import Response

from yanshi_console.forms import picking
from yanshi_console.pages.chats import listing, search, settings_form
from yanshi_console.pages.chats.thread import Thread, read_thread
from yanshi_console.pages.personas import choosing
from yanshi_console.site.client import path
from yanshi_console.site.dependencies import FormRequest, SignedInRequest
from yanshi_console.site.page_request import PageRequest
from yanshi_contracts.judge.chats import ACCOUNT_DEFAULTS, ChatChange, Introduction, Mode, Pause
from yanshi_contracts.judge.listings import BulkChange
from yanshi_runtime.errors import BadInput, NotFound

router = APIRouter()


@router.get("/chats")
async def show_list(request: SignedInRequest) -> Response:
    refusal = request.refusal
    given = refusal.typed.getlist("chat") if refusal else request.query.getlist("ticked")
    ticked = list(map(str, given))
    return await request.render(
        "chats/list.html",
        listed=listing.read_list(request),
        ticked=ticked,
        names=request.names(ticked),
        pause=request.api.get("/pause", Pause),
        offered=settings_form.read_offered(request),
        modes=list(Mode),
    )


@router.post("/chats")
async def change_many(request: FormRequest) -> Response:
    ticked = [each for each in request.form.getlist("chat") if isinstance(each, str)]
    change = settings_form.bulk_change(request)
    if not ticked or not change.model_fields_set:
        raise BadInput("console.pages.chats.bulk.nothing")
    await _store_persona(request, change)
    await request.api.call("PUT", request.at("settings"), BulkChange(chats=ticked, change=change))
    return request.done(to=request.url(request.here, ticked=None))


@router.get("/search")
async def show_search(request: SignedInRequest) -> Response:
    words, chat = request.query.get("q", "").split(), request.query.get("chat", "")
    return await request.render(
        "chats/search.html",
        chat=chat,
        names=request.names([chat]),
        hits=search.read_hits(request, words, chat) if words else None,
    )


@router.get("/chats/{account}/{chat:path}")
async def show_conversation(request: SignedInRequest, account: str, chat: str) -> Response:
    where = {side: request.query.get(side) for side in ("before", "after", "around")}
    return await request.render(
        "chats/conversation.html",
        chat=chat,
        names=request.names([chat]),
        settings=settings_form.read_settings(request.api, account, chat),
        thread=_thread_near(request, chat, where),
    )


@router.get("/chat-settings/{account}/{chat:path}")
async def show_settings(request: SignedInRequest, account: str, chat: str) -> Response:
    return await request.render(
        "chats/settings.html",
        chat=chat,
        is_defaults=chat == ACCOUNT_DEFAULTS,
        names=request.names([chat]),
        form=settings_form.read_form(request, chat),
        people=picking.people(request, group=chat),
        pause=request.api.get("/pause", Pause),
        offered=settings_form.read_offered(request),
        modes=list(Mode),
        introduction=Introduction().text,
    )


@router.post("/chat-settings/{account}/{chat:path}")
async def save_settings(request: FormRequest, account: str, chat: str) -> Response:
    change = await settings_form.edits(request, chat)
    await _store_persona(request, change)
    if "/" in chat:
        await request.api.call(
            "PUT", request.at("settings"), BulkChange(chats=[chat], change=change)
        )
    else:
        await request.api.call("PUT", request.at("chats", chat), change)
    return request.done()


@router.post("/chat-resume/{account}/{chat}")
async def resume(request: FormRequest, account: str, chat: str) -> Response:
    await request.api.call("DELETE", path("accounts", account, "chats", chat, "pause"))
    return request.done(None)


@router.post("/chat-introduction/{account}/{chat}")
async def introduce(request: FormRequest, account: str, chat: str) -> Response:
    words = Introduction(text=request.text("text"))
    await request.api.call("POST", request.at("chats", chat, "introduction"), words)
    return request.done("chats.introduced", to=path("chats", account, chat))


async def _store_persona(request: PageRequest, change: ChatChange) -> None:
    if change.persona:
        await choosing.ensure_stored(request, change.persona)


async def _thread_near(request: PageRequest, chat: str, where: dict[str, str | None]) -> Thread:
    """Returns the chat at a message, or its latest lines if that message has been deleted."""
    try:
        return await read_thread(request.api, request.account, chat, **where)
    except NotFound:
        return replace(await read_thread(request.api, request.account, chat), lost_its_place=True)
