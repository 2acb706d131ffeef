"""Today: what needs the owner, what the twin said, why it kept silent, and what that cost."""

import asyncio
from datetime import datetime, time, timedelta

from starlette.responses import Response

from yanshi_console.site.client import path
from yanshi_console.site.parts import part, rows_of
from yanshi_console.site.routing import Pages
from yanshi_console.site.visit import Visit
from yanshi_contracts.alerts import ListedAlert
from yanshi_contracts.approvals import Decision, HeldDraft
from yanshi_contracts.browsing import ListedChat, VerdictCount
from yanshi_contracts.calls import ChatUsage
from yanshi_contracts.endpoints import AccountStatus
from yanshi_contracts.memories import Memory
from yanshi_contracts.messages import ListedMessage
from yanshi_contracts.personas import Pause
from yanshi_contracts.sends import Send, SendState
from yanshi_contracts.tools import Action
from yanshi_contracts.turns import Run, Verdict
from yanshi_runtime.errors import BadInput

pages = Pages()

_WORTH_A_LOOK = timedelta(days=2)
"""Nothing settles an alert or an `unknown` send, so time does."""


@pages.get("/enter")
async def enter(visit: Visit) -> Response:
    """Where a sign-in leads."""
    return visit.done(None, to="/start" if await part(_is_new(visit)) is True else "/")


@pages.get("/")
async def show(visit: Visit) -> Response:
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
        alerts=_recent_alerts(visit),
        statuses=_statuses(visit),
        elsewhere=_waiting_elsewhere(visit),
        pause=api.get("/pause", Pause),
        verdicts=api.items(at("verdicts"), VerdictCount),
        usage=api.items(at("usage"), ChatUsage, by="role"),
        is_new=_is_new(visit),
    )


@pages.post("/drafts/{number}")
async def decide(visit: Visit, number: str) -> Response:
    send = visit.text("send") == "yes"
    # An untouched draft goes as it was made, with its bubbles, quotes and stickers.
    is_edited = send and visit.text("text") != visit.text("original")
    if is_edited and not visit.text("text"):
        raise BadInput(visit.t("today.no_words"))
    decision = Decision(send=send, text=visit.text("text") if is_edited else None)
    await visit.api.call("POST", visit.at("drafts", number), decision)
    return visit.done("today.approved" if send else "today.discarded")


@pages.post("/pause")
async def pause(visit: Visit) -> Response:
    await visit.api.call("PUT", "/pause", Pause(paused=visit.text("paused") == "yes"))
    return visit.done(None)


@pages.post("/resume/{account}")
async def resume(visit: Visit, account: str) -> Response:
    await visit.api.call("POST", visit.at("resume"))
    return visit.done("today.resumed")


async def _is_new(visit: Visit) -> bool:
    if await visit.api.items("/personas", object, limit=1):
        return False
    return not await visit.api.items(visit.at("messages"), object, limit=1)


async def _statuses(visit: Visit) -> dict[str, AccountStatus]:
    names = visit.surveyed
    reads = (visit.api.get(path("accounts", name, "status"), AccountStatus) for name in names)
    return dict(zip(names, await asyncio.gather(*reads), strict=True))


async def _waiting_elsewhere(visit: Visit) -> dict[str, int]:
    """How many drafts and calls wait on each of the other accounts."""

    async def count(account: str) -> int:
        drafts, actions = await asyncio.gather(
            visit.api.items(path("accounts", account, "drafts"), object, state="waiting"),
            visit.api.items(path("accounts", account, "actions"), object, waiting=True),
        )
        return len(drafts) + len(actions)

    others = [name for name in visit.surveyed if name != visit.account]
    return dict(zip(others, await asyncio.gather(*map(count, others)), strict=True))


async def _said(visit: Visit) -> list[Send]:
    """To others. What it told the owner only repeats this page."""
    sends = await visit.api.items(visit.at("sends"), Send, order="newest", limit=50)
    owner_chats = {each.owner_chat for each in visit.accounts}
    return [each for each in sends if f"{visit.account}/{each.chat}" not in owner_chats][:8]


async def _unknown_sends(visit: Visit) -> list[Send]:
    sends = await visit.api.items(
        visit.at("sends"), Send, state=SendState.UNKNOWN.value, order="newest", limit=10
    )
    return [each for each in sends if visit.now - (each.settled_at or visit.now) < _WORTH_A_LOOK]


async def _recent_alerts(visit: Visit) -> list[ListedAlert]:
    alerts = await visit.api.items(visit.at("alerts"), ListedAlert, order="newest", limit=5)
    return [each for each in alerts if visit.now - each.at < _WORTH_A_LOOK]


async def _passed_over(visit: Visit, since: datetime) -> list[Run]:
    """The latest windows that were meant for the twin, and that it chose not to answer."""
    query = {"verdict": Verdict.DECLINE.value, "since": since.isoformat(), "order": "newest"}
    return await visit.api.items(visit.at("runs"), Run, limit=3, **query)


async def _last_lines(visit: Visit, chats: list[str]) -> dict[str, ListedMessage]:
    found = await visit.api.items(visit.at("chats"), ListedChat, id=chats) if chats else []
    return {each.id: each.last for each in found}
