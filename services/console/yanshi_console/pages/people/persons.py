"""The people, each one's relationships, and erasure."""

import asyncio

from fastapi import APIRouter
from fastapi.responses import Response

from yanshi_console.site.dependencies import FormRequest, SignedInRequest
from yanshi_console.site.page_request import PageRequest
from yanshi_console.site.parts import part, rows_of
from yanshi_contracts.common.base import Page
from yanshi_contracts.ingest.browsing import ListedChat
from yanshi_contracts.ingest.contacts import Contact
from yanshi_contracts.memory.memories import (
    KnownPerson,
    Memory,
    RelationshipInFull,
    RelationshipPin,
)
from yanshi_runtime.channels import channel
from yanshi_runtime.errors import BadInput

router = APIRouter()

_MANNER = ("calls_them", "calls_twin", "mood")


@router.get("/people")
async def everyone(request: SignedInRequest) -> Response:
    api, query = request.api, {"limit": 60, "cursor": request.query.get("cursor")}
    if q := request.query.get("q", "").strip():
        return await request.render("people/found.html", found=_found(request, q))
    known = await part(api.page(request.at("people"), KnownPerson, **query))
    names = request.names(each.person for each in rows_of(known))
    return await request.render("people/known.html", known=known, names=names)


async def _found(request: PageRequest, q: str) -> Page[tuple[str, str, bool]]:
    """Ids, names, and which are groups. Someone only in imports has a chat, and is no contact."""
    contacts, chats = await asyncio.gather(
        request.api.page(request.at("contacts"), Contact, q=q, limit=60),
        request.api.page(request.at("chats"), ListedChat, q=q, limit=60),
    )
    names = {each.id: each.remark or each.name for each in contacts.items}
    names |= {each.id: each.name for each in chats.items}
    group_by_id = channel(request.chosen.endpoint).app.group_by_id
    groups = {each.id for each in chats.items if each.in_group} | set(filter(group_by_id, names))
    found = [(id, name, id in groups) for id, name in names.items()]
    return Page(items=found, next=contacts.next or chats.next)


@router.get("/people/{person}")
async def one(request: SignedInRequest, person: str) -> Response:
    api, query = (
        request.api,
        {"order": "newest", "limit": 30, "cursor": request.query.get("cursor")},
    )
    relationships, memories = await asyncio.gather(
        part(api.items(request.at("relationships"), RelationshipInFull, person=person)),
        part(api.page(request.at("memories"), Memory, person=person, **query)),
    )
    chats = [manner.chat for each in rows_of(relationships) for manner in each.chats]
    chats += [each.chat for each in rows_of(memories)]
    return await request.render(
        "people/person.html",
        person=person,
        relationships=relationships,
        memories=memories,
        names=request.names([person, *chats]),
    )


@router.post("/people/{person}/relationships/{persona}")
async def pin(request: FormRequest, person: str, persona: str) -> Response:
    pinned = [
        {name: request.text(f"{name}.{row}") for name in ("chat", *_MANNER)}
        for row in request.form.getlist("pinned")
    ]
    closeness = request.text("closeness") if request.text("pin_closeness") else None
    pins = RelationshipPin.model_validate({"closeness": closeness, "chats": pinned})
    await request.api.call("PUT", request.at("relationships", persona, person), pins)
    return request.done()


@router.get("/people/{person}/erase")
async def ask_to_erase(request: SignedInRequest, person: str) -> Response:
    names = request.names([person])
    return await request.render("people/erase.html", person=person, names=names)


@router.post("/people/{person}/erase")
async def erase(request: FormRequest, person: str) -> Response:
    if not request.text("sure"):
        raise BadInput("console.pages.people.erase.not_sure")
    await request.api.call("DELETE", request.at("people", person))
    return request.done("people.erase.done", to=request.url("/people"))
