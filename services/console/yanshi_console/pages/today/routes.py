"""The routes of the today page."""

import asyncio
from datetime import datetime, time, timedelta

from fastapi import APIRouter
from fastapi.responses import Response

from yanshi_console.pages.today import inbox
from yanshi_console.site.dependencies import FormRequest, SignedInRequest
from yanshi_console.site.page_request import PageRequest
from yanshi_console.site.parts import part, rows_of
from yanshi_contracts.common.model_calls import ChatUsage
from yanshi_contracts.judge.chats import Pause
from yanshi_contracts.judge.listings import VerdictCount
from yanshi_contracts.judge.trials import ModelsInUse
from yanshi_contracts.judge.turns import Run, Verdict
from yanshi_contracts.memory.memories import Memory
from yanshi_contracts.outbox.alerts import ListedAlert
from yanshi_contracts.outbox.endpoints import AccountStatus
from yanshi_contracts.outbox.sends import Send

router = APIRouter()
router.include_router(inbox.router)

_ACCOUNTS_SHOWN = 8
_NOTICES_SHOWN = 20


@router.get("/enter")
async def enter(request: SignedInRequest) -> Response:
    """Where a sign-in leads."""
    return request.done(None, to="/start" if await part(_is_new(request)) is True else "/")


@router.get("/")
async def show(request: SignedInRequest) -> Response:
    api, at = request.api, request.at
    midnight = datetime.combine(request.now.date(), time(), request.now.tzinfo)
    tonight = (midnight + timedelta(days=1)).isoformat()
    items, promises, said, passed = await asyncio.gather(
        part(inbox.items_to_show(request)),
        part(api.page(at("memories"), Memory, due_before=tonight, order="newest", limit=10)),
        part(_said(request)),
        part(_passed_over(request, midnight)),
    )
    chats = (
        *(each.chat for each in rows_of(promises)),
        *(each.chat for each in rows_of(said)),
        *(each.chat for each in rows_of(passed)),
    )
    return await request.render(
        "today/page.html",
        inbox=items,
        midnight=midnight.isoformat(),
        promises=promises,
        said=said,
        passed=passed,
        names=request.names(chats),
        alerts=api.page(
            at("alerts"), ListedAlert, current=True, order="newest", limit=_NOTICES_SHOWN
        ),
        statuses=_statuses(request),
        elsewhere=api.get("/waiting", dict[str, int]),
        # Nothing else here asks the responder, and the twin is silent while that is down.
        models=api.get("/models", ModelsInUse),
        pause=api.get("/pause", Pause),
        verdicts=api.items(at("verdicts"), VerdictCount),
        usage=api.items(at("usage"), ChatUsage, by="role"),
        is_new=_is_new(request),
    )


@router.post("/pause")
async def pause(request: FormRequest) -> Response:
    await request.api.call("PUT", "/pause", Pause(paused=request.text("paused") == "yes"))
    return request.done(None)


@router.post("/resume/{account}")
async def resume(request: FormRequest, account: str) -> Response:
    await request.api.call("POST", request.at("resume"))
    return request.done("today.resumed")


async def _is_new(request: PageRequest) -> bool:
    if await request.api.items("/personas", object, limit=1):
        return False
    return not await request.api.items(request.at("messages"), object, limit=1)


async def _statuses(request: PageRequest) -> dict[str, AccountStatus]:
    """The first few, this one, and each that cannot send: a cluster can have a thousand."""
    found = await request.api.get("/statuses", dict[str, AccountStatus])
    always = {request.account, *(each.name for each in request.accounts[:_ACCOUNTS_SHOWN])}
    listed = ((each.name, found[each.name]) for each in request.accounts if each.name in found)
    return {
        name: status
        for name, status in listed
        if name in always or not status.online or status.stopped_until or status.problem
    }


async def _said(request: PageRequest) -> list[Send]:
    """To others. What it told the owner only repeats this page."""
    sends = await request.api.items(request.at("sends"), Send, order="newest", limit=50)
    owner_chats = {each.owner_chat for each in request.accounts}
    return [each for each in sends if f"{request.account}/{each.chat}" not in owner_chats][:5]


async def _passed_over(request: PageRequest, since: datetime) -> list[Run]:
    """The latest windows that were meant for the twin, and that it chose not to answer."""
    query = {"verdict": Verdict.DECLINE.value, "since": since.isoformat(), "order": "newest"}
    return await request.api.items(request.at("runs"), Run, limit=3, **query)
