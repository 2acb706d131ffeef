"""The personas that a page can offer: those that are stored, and the starters."""

import asyncio

from yanshi_console.site.client import path
from yanshi_console.site.page_request import PageRequest
from yanshi_contracts.judge.personas import Character, Persona
from yanshi_runtime.errors import NotFound

_MAX_OFFERED = 200


async def offered(request: PageRequest) -> list[Persona]:
    """Returns the stored personas, latest first, and the other starters, whose version is 0."""
    stored, starters = await asyncio.gather(
        request.api.items("/personas", Persona, order="newest", limit=_MAX_OFFERED),
        request.api.items("/starters", Persona),
    )
    taken = {each.name for each in stored}
    return [*stored, *(each for each in starters if each.name not in taken)]


async def stored(request: PageRequest, name: str) -> Persona | None:
    try:
        return await request.api.get(path("personas", name), Persona)
    except NotFound:
        return None


async def starter(request: PageRequest, name: str) -> Persona:
    for each in await request.api.items("/starters", Persona):
        if each.name == name:
            return each
    raise NotFound("console.pages.personas.none_named", name=name)


async def chosen(request: PageRequest, name: str) -> Persona:
    return await stored(request, name) or await starter(request, name)


async def ensure_stored(request: PageRequest, name: str) -> None:
    """Stores a starter on its first use, since a chat can only be given a stored persona."""
    if not (persona := await chosen(request, name)).version:
        character = persona.model_dump(mode="json", include=set(Character.model_fields))
        await request.api.call("PUT", path("personas", name), character)
