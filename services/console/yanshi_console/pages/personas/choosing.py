"""The personas that a page can offer: those that are stored, and the starters."""

import asyncio

from yanshi_console.site.client import path
from yanshi_console.site.visit import Visit
from yanshi_contracts.judge.personas import Character, Persona
from yanshi_runtime.errors import NotFound

_MAX_OFFERED = 200


async def offered(visit: Visit) -> list[Persona]:
    """The latest changed first. A starter has version 0, and yields to one of its name."""
    stored, starters = await asyncio.gather(
        visit.api.items("/personas", Persona, order="newest", limit=_MAX_OFFERED),
        visit.api.items("/starters", Persona),
    )
    taken = {each.name for each in stored}
    return [*stored, *(each for each in starters if each.name not in taken)]


async def stored(visit: Visit, name: str) -> Persona | None:
    try:
        return await visit.api.get(path("personas", name), Persona)
    except NotFound:
        return None


async def starter(visit: Visit, name: str) -> Persona:
    for each in await visit.api.items("/starters", Persona):
        if each.name == name:
            return each
    raise NotFound(visit.t("personas.none_named", name=name))


async def chosen(visit: Visit, name: str) -> Persona:
    return await stored(visit, name) or await starter(visit, name)


async def ensure_stored(visit: Visit, name: str) -> None:
    """A chat can only be given a stored persona, so a starter is stored on its first use."""
    if not (persona := await chosen(visit, name)).version:
        character = persona.model_dump(mode="json", include=set(Character.model_fields))
        await visit.api.call("PUT", path("personas", name), character)
