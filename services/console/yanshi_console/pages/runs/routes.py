"""The routes of the runs page."""

import asyncio
import contextlib

from fastapi import APIRouter
from fastapi.responses import Response

from yanshi_console.pages.runs.explanation import Explanation
from yanshi_console.site.client import path
from yanshi_console.site.dependencies import SignedInRequest
from yanshi_console.site.page_request import PageRequest
from yanshi_console.site.parts import Down, part, rows_of
from yanshi_console.site.words import keys_under
from yanshi_contracts.ingest.messages import ListedMessage
from yanshi_contracts.judge.approvals import HeldDraft
from yanshi_contracts.judge.personas import Persona
from yanshi_contracts.judge.turns import Draft, JudgedRun, Run, Snapshot, Verdict
from yanshi_contracts.memory.memories import Memory
from yanshi_contracts.outbox.sends import Send
from yanshi_contracts.responder.tools import Action
from yanshi_runtime.errors import NotFound

router = APIRouter()

_FILTERS = ("chat", "verdict", "guard", "outcome", "since", "cursor")
_OUTCOMES = ("sent", "drafted", "failed", "unknown", "no reply", "expired")
_WINDOW_LINES = 50


@router.get("/runs")
async def show_list(request: SignedInRequest) -> Response:
    filters = {name: request.query.get(name) for name in _FILTERS}
    runs = await part(
        request.api.page(request.at("runs"), Run, order="newest", limit=40, **filters)
    )
    chats = (each.chat for each in rows_of(runs))
    return await request.render(
        "runs/list.html",
        runs=runs,
        names=request.names([filters["chat"], *chats]),
        verdicts=[each.value for each in Verdict],
        guards=keys_under("guard"),
        outcomes=_OUTCOMES,
    )


@router.get("/runs/{account}/{run}")
async def show(request: SignedInRequest, account: str, run: str) -> Response:
    """Shows a run, read in parts, so that a service which is down hides only its own."""
    api = request.api
    judged, written, sends = await asyncio.gather(
        api.get(request.at("runs", run, "judgement"), JudgedRun),
        part(api.get(request.at("runs", run, "draft"), Draft)),
        part(api.items(request.at("sends"), Send, run=run)),
    )
    explanation = Explanation(
        judged,
        Draft() if isinstance(written, Down) else written,
        rows_of(sends),
    )
    snapshot = judged.snapshot
    persona = snapshot.persona if snapshot else None
    return await request.render(
        "runs/run.html",
        run=judged,
        explanation=explanation,
        written=written,
        sends=sends,
        archived=_archived_window(request, judged),
        names=request.names([judged.chat, *explanation.others], judged.chat),
        memories=_memories(request, snapshot),
        persona_now=persona and api.get(path("personas", persona.name), Persona),
        actions=api.items(request.at("actions"), Action, run=run) if explanation.tool_uses else [],
        held=api.items(request.at("drafts"), HeldDraft, run=run) if explanation.is_a_draft else [],
    )


async def _archived_window(request: PageRequest, run: JudgedRun) -> list[ListedMessage]:
    """Returns a window's messages from the archive, once the judge's own copy is gone."""
    if run.snapshot or run.window or not run.messages:
        return []
    ids = run.messages[-_WINDOW_LINES:]
    return await request.api.items(request.at("messages"), ListedMessage, chat=run.chat, id=ids)


async def _memories(request: PageRequest, snapshot: Snapshot | None) -> dict[str, Memory]:
    """Returns the recalled memories that are still kept, with their sources."""
    found: dict[str, Memory] = {}

    async def look_up(id: str) -> None:
        with contextlib.suppress(NotFound):
            found[id] = await request.api.get(request.at("memories", id), Memory)

    items = snapshot.recalled.items if snapshot else ()
    await asyncio.gather(*(look_up(i.id) for i in items if i.type == "memory" and "#" not in i.id))
    return found
