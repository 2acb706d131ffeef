"""The routes of the runs page."""

import asyncio
import contextlib

from fastapi import APIRouter
from fastapi.responses import Response

from yanshi_console.pages.runs.story import Story
from yanshi_console.site.client import path
from yanshi_console.site.dependencies import PageVisit
from yanshi_console.site.parts import Down, part, rows_of
from yanshi_console.site.visit import Visit
from yanshi_console.site.words import catalogue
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
async def show_list(visit: PageVisit) -> Response:
    filters = {name: visit.query.get(name) for name in _FILTERS}
    runs = await part(visit.api.page(visit.at("runs"), Run, order="newest", limit=40, **filters))
    chats = (each.chat for each in rows_of(runs))
    return await visit.render(
        "runs/list.html",
        runs=runs,
        names=visit.api.names(visit.account, [filters["chat"], *chats]),
        verdicts=[each.value for each in Verdict],
        guards=[key.removeprefix("guard.") for key in catalogue() if key.startswith("guard.")],
        outcomes=_OUTCOMES,
    )


@router.get("/runs/{account}/{run}")
async def show(visit: PageVisit, account: str, run: str) -> Response:
    """In its services' parts, so that one which is down hides only its own."""
    api = visit.api
    judged, written, sends = await asyncio.gather(
        api.get(visit.at("runs", run, "judgement"), JudgedRun),
        part(api.get(visit.at("runs", run, "draft"), Draft)),
        part(api.items(visit.at("sends"), Send, run=run)),
    )
    story = Story(
        judged,
        Draft() if isinstance(written, Down) else written,
        rows_of(sends),
    )
    snapshot = judged.snapshot
    persona = snapshot.persona if snapshot else None
    return await visit.render(
        "runs/run.html",
        run=judged,
        story=story,
        written=written,
        sends=sends,
        archived=_archived_window(visit, judged),
        names=api.names(account, [judged.chat, *story.others], judged.chat),
        memories=_memories(visit, snapshot),
        persona_now=persona and api.get(path("personas", persona.name), Persona),
        actions=api.items(visit.at("actions"), Action, run=run) if story.tool_uses else [],
        held=api.items(visit.at("drafts"), HeldDraft, run=run) if story.is_a_draft else [],
    )


async def _archived_window(visit: Visit, run: JudgedRun) -> list[ListedMessage]:
    """The archive outlasts the judge's own copy."""
    if run.snapshot or run.window or not run.messages:
        return []
    ids = run.messages[-_WINDOW_LINES:]
    return await visit.api.items(visit.at("messages"), ListedMessage, chat=run.chat, id=ids)


async def _memories(visit: Visit, snapshot: Snapshot | None) -> dict[str, Memory]:
    """Those that were recalled and are still kept, with their sources."""
    found: dict[str, Memory] = {}

    async def look_up(id: str) -> None:
        with contextlib.suppress(NotFound):
            found[id] = await visit.api.get(visit.at("memories", id), Memory)

    items = snapshot.recalled.items if snapshot else ()
    await asyncio.gather(*(look_up(i.id) for i in items if i.type == "memory" and "#" not in i.id))
    return found
