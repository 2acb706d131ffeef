"""The memories, each with its evidence and history."""

from fastapi import APIRouter
from fastapi.responses import Response

from yanshi_console.site.client import parsed, path
from yanshi_console.site.dependencies import FormVisit, PageVisit
from yanshi_console.site.parts import part, rows_of
from yanshi_contracts.memory.memories import CORRECTED, Kind, Memory, MemoryChange, State

router = APIRouter()


@router.get("/memories")
async def listed(visit: PageVisit) -> Response:
    query = {name: visit.query.get(name) for name in ("q", "kind", "state", "chat", "cursor")}
    found = await part(
        visit.api.page(visit.at("memories"), Memory, order="newest", limit=30, **query)
    )
    ids = (id for each in rows_of(found) for id in (each.chat, each.person))
    return await visit.render(
        "people/memories.html",
        memories=found,
        names=visit.api.names(visit.account, ids),
        kinds=Kind,
        states=State,
    )


@router.get("/memories/{id}")
async def one(visit: PageVisit, id: str) -> Response:
    history = await visit.api.items(visit.at("memories", id, "history"), Memory)
    memory = next(each for each in history if each.id == id)
    is_standing = memory.state not in (State.SUPERSEDED, State.REJECTED)
    ids = (memory.chat, memory.person, *(source.sender for source in memory.sources))
    names = visit.api.names(visit.account, ids, memory.chat)
    return await visit.render(
        "people/memory.html",
        memory=memory,
        history=history,
        names=names,
        corrected=CORRECTED,
        can_correct=is_standing and memory.kind is not Kind.RELATIONSHIP,
    )


@router.post("/memories/{id}/correct")
async def correct(visit: FormVisit, id: str) -> Response:
    change = MemoryChange(text=visit.text("text"), public=bool(visit.text("public")))
    standing = parsed(await visit.api.call("PATCH", visit.at("memories", id), change), Memory)
    notice = "done.saved" if standing.id == id else "people.corrected"
    return visit.done(notice, to=visit.url(path("memories", standing.id)))


@router.post("/memories/{id}/settle")
async def settle(visit: FormVisit, id: str) -> Response:
    await visit.api.call("PATCH", visit.at("memories", id), {"state": visit.text("state")})
    return visit.done()


@router.post("/memories/{id}/delete")
async def delete(visit: FormVisit, id: str) -> Response:
    await visit.api.call("DELETE", visit.at("memories", id))
    return visit.done("done.deleted", to=visit.url("/memories"))
