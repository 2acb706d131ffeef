"""The calls behind pairing, in `yanshi login` and in the console."""

from fastapi import APIRouter

from yanshi_contracts.ingest.pairing import Pairing
from yanshi_contracts.outbox.endpoints import LoginKind
from yanshi_ingest.pairing import store
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.errors import BadInput, NotFound
from yanshi_runtime.settings.root import Settings


def add_routes(router: APIRouter, settings: Settings, database: Database, clock: Clock) -> None:
    @router.post("/accounts/{account}/pairing")
    async def start_pairing(account: str) -> Pairing:
        """Makes a code for the owner to send to the bot. It is good for ten minutes."""
        if settings.account(account).channel.login is not LoginKind.PAIRING:
            raise BadInput("ingest.pairing.not_a_bot", account=account)
        return await database.write(lambda tx: store.start(tx, account, clock.now()))

    @router.get("/accounts/{account}/pairing")
    async def get_pairing(account: str) -> Pairing:
        """Who has sent the code, if anyone. That alone gives them no right."""
        pairing = await database.read(lambda tx: store.current(tx, account, clock.now()))
        if pairing is None:
            raise NotFound("ingest.pairing.not_started")
        return pairing
