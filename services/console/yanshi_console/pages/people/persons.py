"""The people, each one's relationships, and erasure."""

import asyncio

from fastapi import APIRouter
from fastapi.responses import Response

from yanshi_console.site.dependencies import FormVisit, PageVisit
from yanshi_console.site.parts import part, rows_of
from yanshi_console.site.visit import Visit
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
async def everyone(visit: PageVisit) -> Response:
    api, query = visit.api, {"limit": 60, "cursor": visit.query.get("cursor")}
    if q := visit.query.get("q", "").strip():
        return await visit.render("people/found.html", found=_found(visit, q))
    known = await part(api.page(visit.at("people"), KnownPerson, **query))
    names = api.names(visit.account, (each.person for each in rows_of(known)))
    return await visit.render("people/known.html", known=known, names=names)


async def _found(visit: Visit, q: str) -> Page[tuple[str, str, bool]]:
    """Ids, names, and which are groups. Someone only in imports has a chat, and is no contact."""
    contacts, chats = await asyncio.gather(
        visit.api.page(visit.at("contacts"), Contact, q=q, limit=60),
        visit.api.page(visit.at("chats"), ListedChat, q=q, limit=60),
    )
    names = {each.id: each.remark or each.name for each in contacts.items}
    names |= {each.id: each.name for each in chats.items}
    group_by_id = channel(visit.chosen.endpoint).app.group_by_id
    groups = {each.id for each in chats.items if each.in_group} | set(filter(group_by_id, names))
    found = [(id, name, id in groups) for id, name in names.items()]
    return Page(items=found, next=contacts.next or chats.next)


@router.get("/people/{person}")
async def one(visit: PageVisit, person: str) -> Response:
    api, query = visit.api, {"order": "newest", "limit": 30, "cursor": visit.query.get("cursor")}
    relationships, memories = await asyncio.gather(
        part(api.items(visit.at("relationships"), RelationshipInFull, person=person)),
        part(api.page(visit.at("memories"), Memory, person=person, **query)),
    )
    chats = [manner.chat for each in rows_of(relationships) for manner in each.chats]
    chats += [each.chat for each in rows_of(memories)]
    return await visit.render(
        "people/person.html",
        person=person,
        relationships=relationships,
        memories=memories,
        names=api.names(visit.account, [person, *chats]),
    )


@router.post("/people/{person}/relationships/{persona}")
async def pin(visit: FormVisit, person: str, persona: str) -> Response:
    pinned = [
        {name: visit.text(f"{name}.{row}") for name in ("chat", *_MANNER)}
        for row in visit.form.getlist("pinned")
    ]
    closeness = visit.text("closeness") if visit.text("pin_closeness") else None
    pins = RelationshipPin.model_validate({"closeness": closeness, "chats": pinned})
    await visit.api.call("PUT", visit.at("relationships", persona, person), pins)
    return visit.done()


@router.get("/people/{person}/erase")
async def ask_to_erase(visit: PageVisit, person: str) -> Response:
    names = visit.api.names(visit.account, [person])
    return await visit.render("people/erase.html", person=person, names=names)


@router.post("/people/{person}/erase")
async def erase(visit: FormVisit, person: str) -> Response:
    if not visit.text("sure"):
        raise BadInput(visit.t("people.erase.not_sure"))
    await visit.api.call("DELETE", visit.at("people", person))
    return visit.done("people.erase.done", to=visit.url("/people"))
