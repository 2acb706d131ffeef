"""The payloads that could not be read, as shapes that are safe to pass on."""

import asyncio

from fastapi import APIRouter

from yanshi_contracts.common.base import Page
from yanshi_contracts.ingest.unread import UnreadPayload
from yanshi_ingest.receiving import unread_store
from yanshi_ingest.receiving.payload_shapes import shape_of
from yanshi_runtime.database.base import Database
from yanshi_runtime.telemetry.own_literals import literals_in, only_own_words


def add_routes(router: APIRouter, database: Database) -> None:
    @router.get("/accounts/{account}/unread-payloads")
    async def list_unread_payloads(account: str) -> Page[UnreadPayload]:
        """The shapes of the latest payloads that were kept raw, with no name, id or word."""
        kept = await database.read(lambda tx: unread_store.latest(tx, account))
        return Page(
            items=[await asyncio.to_thread(_reduced, each.reason, each.payload) for each in kept]
        )


def _reduced(reason: str, payload: str) -> UnreadPayload:
    own = literals_in("yanshi_channels", "yanshi_ingest")
    return UnreadPayload(reason=only_own_words(reason, own), shape=shape_of(payload))
