"""The outbox's part of the API. Nothing here sends, or sends again."""

from datetime import datetime, timedelta
from typing import Annotated

from fastapi import APIRouter, Path, Query, Response
from sqlalchemy import delete, select

from yanshi_contracts.alerts import ListedAlert
from yanshi_contracts.base import Page
from yanshi_contracts.sends import Send, SendState, send_id
from yanshi_contracts.turns import MAX_BUBBLES
from yanshi_outbox.downloads import Downloads
from yanshi_outbox.media_links import as_response
from yanshi_outbox.tables import alerts, evidence, sends
from yanshi_runtime.database.tables import marks
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import BadInput
from yanshi_runtime.node import Node
from yanshi_runtime.web import Paging

_SIGN_IN = "sign-in "
_KEPT = timedelta(days=1)
"""Longer than any link lasts."""


def routes(node: Node, downloads: Downloads) -> APIRouter:
    router = APIRouter()

    @router.get("/accounts/{account}/sends")
    async def list_sends(
        account: str,
        paging: Paging,
        chat: str | None = None,
        run: Annotated[list[str] | None, Query(max_length=200)] = None,
        state: SendState | None = None,
    ) -> Page[Send]:
        query = select(sends).where(sends.c.account == account)
        if chat:
            query = query.where(sends.c.chat == chat)
        if run:
            ids = [send_id(each, n) for each in run for n in range(MAX_BUBBLES)]
            query = query.where(sends.c.id.in_(ids))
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

    @router.post("/sign-ins/{serial}", status_code=204)
    async def spend_link(serial: Annotated[str, Path(pattern=r"^[0-9a-f]{16}$")]) -> None:
        """Spends a link to the console, which holds no state. The second call for one is a 400."""
        await node.database.write(lambda tx: _spend(tx, _SIGN_IN + serial, node.clock.now()))

    return router


def _spend(tx: Tx, name: str, now: datetime) -> None:
    tx.execute(delete(marks).where(marks.c.name.startswith(_SIGN_IN), marks.c.at < now - _KEPT))
    if not tx.insert_new(marks, [{"name": name, "at": now}], "name"):
        raise BadInput("This link has been used.")


def _with_evidence(tx: Tx, page: Page[Send]) -> Page[Send]:
    unknown = [send.id for send in page.items if send.state is SendState.UNKNOWN]
    notes: dict[str, tuple[str, ...]] = {}
    for send, note in tx.rows(select(evidence).where(evidence.c.send.in_(unknown))):
        notes[send] = (*notes.get(send, ()), note)
    items = [send.model_copy(update={"evidence": notes.get(send.id, ())}) for send in page.items]
    return Page(items=items, next=page.next)
