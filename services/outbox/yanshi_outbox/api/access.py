"""The calls by which the console ends a sign-in link or a session."""

from typing import Annotated

from fastapi import APIRouter, Path

from yanshi_contracts.common.base import Page
from yanshi_outbox.access import store
from yanshi_outbox.access.store import SerialKind
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.errors import BadInput

_Serial = Annotated[str, Path(pattern=r"^[0-9a-f]{16}$")]


def add_routes(router: APIRouter, database: Database, clock: Clock) -> None:
    @router.post("/sign-ins/{serial}", status_code=204)
    async def spend_link(serial: _Serial) -> None:
        """Spends a link to the console, which holds no state. The second call for one is a 400."""
        if not await database.write(
            lambda tx: store.spend(tx, SerialKind.LINK, serial, clock.now())
        ):
            raise BadInput("outbox.access.link_used")

    @router.put("/sign-outs/{serial}", status_code=204)
    async def end_session(serial: _Serial) -> None:
        """Ends a session of the console, for every copy of its cookie."""
        await database.write(lambda tx: store.spend(tx, SerialKind.SESSION, serial, clock.now()))

    @router.get("/sign-outs")
    async def list_ended_sessions() -> Page[str]:
        """The serials of sessions that were signed out, in one page."""
        return Page(items=await database.read(store.ended_sessions))
