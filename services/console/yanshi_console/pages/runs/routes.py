"""The routes of the runs page."""

import asyncio
import contextlib

from fastapi import APIRouter
from fastapi.responses import Response

from yanshi_console.pages.personas import choosing
from yanshi_console.pages.runs.explanation import Explanation
from yanshi_console.site.dependencies import SignedInRequest
from yanshi_console.site.page_request import PageRequest
from yanshi_console.site.parts import Down, part, rows_of
from yanshi_console.site.words import keys_under
from yanshi_contracts.ingest.messages import ListedMessage
from yanshi_contracts.judge.owner.approvals import HeldDraft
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
        guards=keys_under("shared.guard"),
        outcomes=_OUTCOMES,
    )


@router.get("/runs/{account}/{run}")
async def show(request: SignedInRequest, account: str, run: str) -> Response:
    """Shows a run, read in parts, so that a service which is down hides only its own."""
    api = request.api
    judged, sends = await asyncio.gather(
        api.get(request.at("runs", run, "judgement"), JudgedRun),
        part(api.items(request.at("sends"), Send, run=run)),
    )
    judged, held = await _with_its_draft(request, judged)
    written = await part(api.get(request.at("runs", judged.id, "draft"), Draft))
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
        persona_now=persona and choosing.stored(request, persona.name),
        actions=api.items(request.at("actions"), Action, run=judged.id)
        if explanation.tool_uses
        else [],
        held=held,
    )


async def _with_its_draft(
    request: PageRequest, run: JudgedRun
) -> tuple[JudgedRun, list[HeldDraft]]:
    """Returns the run that explains this one, and its held draft.

    A run that only sent an approved draft is explained by the run that wrote the draft.
    """
    address = request.at("drafts")
    if run.outcome == "drafted":
        return run, await request.api.items(address, HeldDraft, run=run.id)
    if run.messages or not (
        held := await request.api.items(address, HeldDraft, chat=run.chat, sent_in=run.id)
    ):
        return run, []
    try:
        first = await request.api.get(request.at("runs", held[0].run, "judgement"), JudgedRun)
    except NotFound:
        return run, held
    # The approval may itself have been stopped by a rule, which is then the thing to explain.
    return (run if run.guard else first.model_copy(update={"outcome": run.outcome})), held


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
