"""The outbox's part of the API. Nothing here sends, or sends again."""

from fastapi import APIRouter, Response
from sqlalchemy import select

from yanshi_contracts.alerts import ListedAlert
from yanshi_contracts.base import Page
from yanshi_contracts.sends import Send, SendState, send_id
from yanshi_contracts.turns import MAX_BUBBLES
from yanshi_outbox.downloads import Downloads
from yanshi_outbox.media_links import as_response
from yanshi_outbox.tables import alerts, evidence, sends
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.node import Node
from yanshi_runtime.web import Paging


def routes(node: Node, downloads: Downloads) -> APIRouter:
    router = APIRouter()

    @router.get("/accounts/{account}/sends")
    async def list_sends(
        account: str,
        paging: Paging,
        chat: str | None = None,
        run: str | None = None,
        state: SendState | None = None,
    ) -> Page[Send]:
        query = select(sends).where(sends.c.account == account)
        if chat:
            query = query.where(sends.c.chat == chat)
        if run:
            query = query.where(sends.c.id.in_([send_id(run, n) for n in range(MAX_BUBBLES)]))
        if state:
            query = query.where(sends.c.state == state)
        return await node.database.read(lambda tx: _with_evidence(tx, paging.page(tx, query, Send)))

    @router.get("/accounts/{account}/alerts")
    async def list_alerts(account: str, paging: Paging) -> Page[ListedAlert]:
        """What the owner was told outside WeChat, or would have been with `alert_urls`."""
        query = select(alerts).where(alerts.c.account == account)
        return await node.database.read(lambda tx: paging.page(tx, query, ListedAlert))

    @router.get("/accounts/{account}/media/{media}", response_class=Response)
    async def get_media(account: str, media: str) -> Response:
        """The bytes behind a message's `media`."""
        return as_response(await downloads.of_account(account, media))

    return router


def _with_evidence(tx: Tx, page: Page[Send]) -> Page[Send]:
    unknown = [send.id for send in page.items if send.state is SendState.UNKNOWN]
    notes: dict[str, tuple[str, ...]] = {}
    for send, note in tx.rows(select(evidence).where(evidence.c.send.in_(unknown))):
        notes[send] = (*notes.get(send, ()), note)
    items = [send.model_copy(update={"evidence": notes.get(send.id, ())}) for send in page.items]
    return Page(items=items, next=page.next)
