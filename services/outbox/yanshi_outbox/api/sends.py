"""Lists sends, alerts and media. Nothing here sends, or sends again."""

from collections import Counter
from typing import Annotated

from fastapi import APIRouter, Query, Response

from yanshi_contracts.common.base import Page
from yanshi_contracts.outbox.alerts import ListedAlert
from yanshi_contracts.outbox.sends import Send, SendState
from yanshi_outbox.alerts import store as alert_store
from yanshi_outbox.media import download_store
from yanshi_outbox.media.downloads import Downloads
from yanshi_outbox.media.links import as_response
from yanshi_outbox.sending import listing_store
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.http.routing import Paging


def add_routes(router: APIRouter, database: Database, clock: Clock, downloads: Downloads) -> None:
    @router.get("/accounts/{account}/sends")
    async def list_sends(
        account: str,
        paging: Paging,
        chat: str | None = None,
        run: Annotated[list[str] | None, Query(max_length=200)] = None,
        state: SendState | None = None,
    ) -> Page[Send]:
        query = listing_store.listed(account, chat, run, state)
        return await database.read(
            lambda tx: listing_store.with_evidence(tx, paging.page(tx, query, Send))
        )

    @router.get("/accounts/{account}/alerts")
    async def list_alerts(account: str, paging: Paging, current: bool = False) -> Page[ListedAlert]:
        """What the owner was told outside WeChat, or would have been with `alert_urls`.

        `current` keeps those of the last two days that no draft, call or status stands for.
        """
        query = alert_store.listed(account, current_at=clock.now() if current else None)
        return await database.read(lambda tx: paging.page(tx, query, ListedAlert))

    @router.get("/accounts/{account}/media-sizes")
    async def get_media_sizes(
        account: str, media: Annotated[list[str], Query(max_length=200)]
    ) -> dict[str, int]:
        """The bytes in each of these files, where that is known."""
        return await database.read(lambda tx: download_store.sizes(tx, account, media))

    @router.get("/accounts/{account}/media/{media}", response_class=Response)
    async def get_media(account: str, media: str) -> Response:
        """The bytes behind a message's `media`."""
        return as_response(await downloads.of_account(account, media))

    @router.get("/waiting", include_in_schema=False)
    async def count_waiting() -> dict[str, int]:
        def count(tx: Tx) -> dict[str, int]:
            return Counter(alert_store.accounts_of_current(tx, clock.now()))

        return await database.read(count)
