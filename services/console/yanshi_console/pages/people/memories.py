"""The memories, each with its evidence and history."""

from fastapi import APIRouter
from fastapi.responses import Response

from yanshi_console.site.client import parsed, path
from yanshi_console.site.dependencies import FormRequest, SignedInRequest
from yanshi_console.site.parts import part, rows_of
from yanshi_contracts.memory.memories import Kind, Memory, MemoryChange, State

router = APIRouter()


@router.get("/memories")
async def listed(request: SignedInRequest) -> Response:
    query = {name: request.query.get(name) for name in ("q", "kind", "state", "chat", "cursor")}
    found = await part(
        request.api.page(request.at("memories"), Memory, order="newest", limit=30, **query)
    )
    ids = (id for each in rows_of(found) for id in (each.chat, each.person))
    return await request.render(
        "people/memories.html",
        memories=found,
        names=request.names(ids),
        kinds=Kind,
        states=State,
    )


@router.get("/memories/{id}")
async def one(request: SignedInRequest, id: str) -> Response:
    history = await request.api.items(request.at("memories", id, "history"), Memory)
    memory = next(each for each in history if each.id == id)
    is_standing = memory.state not in (State.SUPERSEDED, State.REJECTED)
    ids = (memory.chat, memory.person, *(source.sender for source in memory.sources))
    names = request.names(ids, memory.chat)
    return await request.render(
        "people/memory.html",
        memory=memory,
        history=history,
        names=names,
        can_correct=is_standing and memory.kind is not Kind.RELATIONSHIP,
    )


@router.post("/memories/{id}/correct")
async def correct(request: FormRequest, id: str) -> Response:
    change = MemoryChange(text=request.text("text"), public=bool(request.text("public")))
    standing = parsed(await request.api.call("PATCH", request.at("memories", id), change), Memory)
    notice = "done.saved" if standing.id == id else "people.corrected"
    return request.done(notice, to=request.url(path("memories", standing.id)))


@router.post("/memories/{id}/settle")
async def settle(request: FormRequest, id: str) -> Response:
    await request.api.call("PATCH", request.at("memories", id), {"state": request.text("state")})
    return request.done()


@router.post("/memories/{id}/delete")
async def delete(request: FormRequest, id: str) -> Response:
    await request.api.call("DELETE", request.at("memories", id))
    return request.done("done.deleted", to=request.url("/memories"))
