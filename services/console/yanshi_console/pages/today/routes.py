"""The routes of the today page."""

import asyncio
from datetime import datetime, time, timedelta

from fastapi import APIRouter
from fastapi.responses import Response

from yanshi_console.site.dependencies import FormVisit, PageVisit
from yanshi_console.site.parts import part, rows_of
from yanshi_console.site.visit import Visit
from yanshi_contracts.common.audit import WORTH_A_LOOK
from yanshi_contracts.common.base import Page
from yanshi_contracts.common.model_calls import ChatUsage
from yanshi_contracts.ingest.browsing import ListedChat, VerdictCount
from yanshi_contracts.ingest.messages import ListedMessage
from yanshi_contracts.judge.approvals import Decision, HeldDraft
from yanshi_contracts.judge.chats import Pause
from yanshi_contracts.judge.turns import Run, Verdict
from yanshi_contracts.memory.memories import Memory
from yanshi_contracts.outbox.alerts import ListedAlert
from yanshi_contracts.outbox.endpoints import AccountStatus
from yanshi_contracts.outbox.sends import Send, SendState
from yanshi_contracts.responder.tools import Action
from yanshi_runtime.errors import BadInput

router = APIRouter()

_ACCOUNTS_SHOWN = 8
_NOTICES_SHOWN = 20


@router.get("/enter")
async def enter(visit: PageVisit) -> Response:
    """Where a sign-in leads."""
    return visit.done(None, to="/start" if await part(_is_new(visit)) is True else "/")


@router.get("/")
async def show(visit: PageVisit) -> Response:
    api, at = visit.api, visit.at
    midnight = datetime.combine(visit.now.date(), time(), visit.now.tzinfo)
    tonight = (midnight + timedelta(days=1)).isoformat()
    drafts, actions, unknown, promises, said, passed = await asyncio.gather(
        part(api.page(at("drafts"), HeldDraft, state="waiting", limit=20)),
        part(api.page(at("actions"), Action, waiting=True, limit=20)),
        part(_unknown_sends(visit)),
        part(api.page(at("memories"), Memory, due_before=tonight, order="newest", limit=10)),
        part(_said(visit)),
        part(_passed_over(visit, midnight)),
    )
    chats = (
        *(each.chat for each in rows_of(drafts)),
        *(each.chat for each in rows_of(actions)),
        *(each.chat for each in rows_of(promises)),
        *(each.chat for each in (*rows_of(unknown), *rows_of(said))),
        *(each.chat for each in rows_of(passed)),
    )
    return await visit.render(
        "today/page.html",
        drafts=drafts,
        actions=actions,
        unknown=unknown,
        promises=promises,
        said=said,
        passed=passed,
        names=api.names(visit.account, chats),
        last_lines=_last_lines(visit, [each.chat for each in rows_of(drafts)]),
        alerts=api.page(
            at("alerts"), ListedAlert, current=True, order="newest", limit=_NOTICES_SHOWN
        ),
        statuses=_statuses(visit),
        elsewhere=api.get("/waiting", dict[str, int]),
        pause=api.get("/pause", Pause),
        verdicts=api.items(at("verdicts"), VerdictCount),
        usage=api.items(at("usage"), ChatUsage, by="role"),
        is_new=_is_new(visit),
    )


@router.post("/drafts/{number}")
async def decide(visit: FormVisit, number: str) -> Response:
    send = visit.text("send") == "yes"
    # An untouched draft goes as it was made, with its bubbles, quotes and stickers.
    is_edited = send and visit.text("text") != visit.text("original")
    if is_edited and not visit.text("text"):
        raise BadInput(visit.t("today.no_words"))
    decision = Decision(send=send, text=visit.text("text") if is_edited else None)
    await visit.api.call("POST", visit.at("drafts", number), decision)
    return visit.done("today.approved" if send else "today.discarded")


@router.post("/pause")
async def pause(visit: FormVisit) -> Response:
    await visit.api.call("PUT", "/pause", Pause(paused=visit.text("paused") == "yes"))
    return visit.done(None)


@router.post("/resume/{account}")
async def resume(visit: FormVisit, account: str) -> Response:
    await visit.api.call("POST", visit.at("resume"))
    return visit.done("today.resumed")


async def _is_new(visit: Visit) -> bool:
    if await visit.api.items("/personas", object, limit=1):
        return False
    return not await visit.api.items(visit.at("messages"), object, limit=1)


async def _statuses(visit: Visit) -> dict[str, AccountStatus]:
    """The first few, this one, and each that cannot send: a cluster can have a thousand."""
    found = await visit.api.get("/statuses", dict[str, AccountStatus])
    always = {visit.account, *(each.name for each in visit.accounts[:_ACCOUNTS_SHOWN])}
    listed = ((each.name, found[each.name]) for each in visit.accounts if each.name in found)
    return {
        name: status
        for name, status in listed
        if name in always or not status.online or status.stopped_until or status.problem
    }


async def _said(visit: Visit) -> list[Send]:
    """To others. What it told the owner only repeats this page."""
    sends = await visit.api.items(visit.at("sends"), Send, order="newest", limit=50)
    owner_chats = {each.owner_chat for each in visit.accounts}
    return [each for each in sends if f"{visit.account}/{each.chat}" not in owner_chats][:8]


async def _unknown_sends(visit: Visit) -> Page[Send]:
    query = {"state": SendState.UNKNOWN.value, "order": "newest", "limit": _NOTICES_SHOWN}
    sends = await visit.api.page(visit.at("sends"), Send, **query)
    items = [s for s in sends.items if visit.now - (s.settled_at or visit.now) < WORTH_A_LOOK]
    return Page(items=items, next=sends.next if items == sends.items else None)


async def _passed_over(visit: Visit, since: datetime) -> list[Run]:
    """The latest windows that were meant for the twin, and that it chose not to answer."""
    query = {"verdict": Verdict.DECLINE.value, "since": since.isoformat(), "order": "newest"}
    return await visit.api.items(visit.at("runs"), Run, limit=3, **query)


async def _last_lines(visit: Visit, chats: list[str]) -> dict[str, ListedMessage]:
    found = await visit.api.items(visit.at("chats"), ListedChat, id=chats) if chats else []
    return {each.id: each.last for each in found}
