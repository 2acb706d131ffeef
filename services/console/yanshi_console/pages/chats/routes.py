"""The routes of the chats page."""

from fastapi import APIRouter
from fastapi.responses import Response

from yanshi_console.pages.chats import choices, listing, searching
from yanshi_console.pages.chats.thread import read_thread
from yanshi_console.site.client import path
from yanshi_console.site.dependencies import FormVisit, PageVisit
from yanshi_contracts.ingest.browsing import BulkChange
from yanshi_contracts.judge.chats import ACCOUNT_DEFAULTS, Introduction, Mode
from yanshi_runtime.errors import BadInput

router = APIRouter()


@router.get("/chats")
async def show_list(visit: PageVisit) -> Response:
    return await visit.render(
        "chats/list.html",
        listed=listing.read_list(visit),
        offered=choices.read_offered(visit.api),
        modes=list(Mode),
    )


@router.post("/chats")
async def change_many(visit: FormVisit) -> Response:
    ticked = [each for each in visit.form.getlist("chat") if isinstance(each, str)]
    change = choices.bulk_change(visit)
    if not ticked or not change.model_fields_set:
        raise BadInput(visit.t("chats.bulk.nothing"))
    await visit.api.call("PUT", visit.at("settings"), BulkChange(chats=ticked, change=change))
    return visit.done()


@router.get("/search")
async def search(visit: PageVisit) -> Response:
    words, chat = visit.query.get("q", "").split(), visit.query.get("chat", "")
    return await visit.render(
        "chats/search.html",
        chat=chat,
        names=visit.api.names(visit.account, [chat]),
        hits=searching.read_hits(visit, words, chat) if words else None,
    )


@router.get("/chats/{account}/{chat:path}")
async def show_conversation(visit: PageVisit, account: str, chat: str) -> Response:
    where = {side: visit.query.get(side) for side in ("before", "after", "around")}
    return await visit.render(
        "chats/conversation.html",
        chat=chat,
        names=visit.api.names(account, [chat]),
        settings=choices.read_settings(visit.api, account, chat),
        thread=read_thread(visit.api, account, chat, **where),
    )


@router.get("/chat-settings/{account}/{chat:path}")
async def show_settings(visit: PageVisit, account: str, chat: str) -> Response:
    return await visit.render(
        "chats/settings.html",
        chat=chat,
        is_defaults=chat == ACCOUNT_DEFAULTS,
        names=visit.api.names(account, [chat]),
        form=choices.read_form(visit.api, account, chat),
        offered=choices.read_offered(visit.api),
        modes=list(Mode),
        introduction=Introduction().text,
    )


@router.post("/chat-settings/{account}/{chat:path}")
async def save_settings(visit: FormVisit, account: str, chat: str) -> Response:
    change = choices.edits(visit)
    if "/" in chat:
        await visit.api.call("PUT", visit.at("settings"), BulkChange(chats=[chat], change=change))
    else:
        await visit.api.call("PUT", visit.at("chats", chat), change)
    return visit.done()


@router.post("/chat-resume/{account}/{chat}")
async def resume(visit: FormVisit, account: str, chat: str) -> Response:
    await visit.api.call("DELETE", path("accounts", account, "chats", chat, "pause"))
    return visit.done(None)


@router.post("/chat-introduction/{account}/{chat}")
async def introduce(visit: FormVisit, account: str, chat: str) -> Response:
    words = Introduction(text=visit.text("text"))
    await visit.api.call("POST", visit.at("chats", chat, "introduction"), words)
    return visit.done("chats.introduced", to=path("chats", account, chat))
