"""Sends, alerts, media and sign-in links. Nothing here sends, or sends again."""

from collections import Counter
from datetime import datetime, timedelta
from typing import Annotated

from fastapi import APIRouter, Path, Query, Response
from sqlalchemy import ColumnElement, and_, delete, literal, not_, or_, select, union_all

from yanshi_contracts.common.audit import WORTH_A_LOOK
from yanshi_contracts.common.base import Page
from yanshi_contracts.judge.turns import MAX_BUBBLES
from yanshi_contracts.outbox.alerts import ListedAlert
from yanshi_contracts.outbox.sends import Send, SendState, send_id
from yanshi_outbox.media.downloads import Downloads
from yanshi_outbox.media.links import as_response
from yanshi_outbox.tables import alerts, evidence, sends
from yanshi_runtime.database.tables import marks
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import BadInput
from yanshi_runtime.http.routing import Paging
from yanshi_runtime.service.context import ServiceContext

_SIGN_IN, _SIGN_OUT = "sign-in ", "sign-out "
_KEPT = timedelta(days=15)
"""Longer than any link or session lasts."""
_Serial = Annotated[str, Path(pattern=r"^[0-9a-f]{16}$")]


def add_routes(router: APIRouter, context: ServiceContext, downloads: Downloads) -> None:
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
        return await context.database.read(
            lambda tx: _with_evidence(tx, paging.page(tx, query, Send))
        )

    @router.get("/accounts/{account}/alerts")
    async def list_alerts(account: str, paging: Paging, current: bool = False) -> Page[ListedAlert]:
        """What the owner was told outside WeChat, or would have been with `alert_urls`.

        `current` keeps those of the last two days that no draft, call or status stands for.
        """
        query = select(alerts).where(alerts.c.account == account)
        if current:
            query = query.where(_is_current(context.clock.now()))
        return await context.database.read(lambda tx: paging.page(tx, query, ListedAlert))

    @router.get("/accounts/{account}/media/{media}", response_class=Response)
    async def get_media(account: str, media: str) -> Response:
        """The bytes behind a message's `media`."""
        return as_response(await downloads.of_account(account, media))

    @router.get("/waiting", include_in_schema=False)
    async def count_waiting() -> dict[str, int]:
        since = context.clock.now() - WORTH_A_LOOK
        # Written out, so that the partial index serves it.
        is_unknown = sends.c.state == literal(SendState.UNKNOWN.value, literal_execute=True)
        query = union_all(
            select(sends.c.account).where(is_unknown, sends.c.settled_at > since),
            select(alerts.c.account).where(_is_current(context.clock.now())),
        )
        return Counter(
            row.account for row in await context.database.read(lambda tx: tx.rows(query))
        )

    @router.post("/sign-ins/{serial}", status_code=204)
    async def spend_link(serial: _Serial) -> None:
        """Spends a link to the console, which holds no state. The second call for one is a 400."""
        if not await context.database.write(
            lambda tx: _end(tx, _SIGN_IN, serial, context.clock.now())
        ):
            raise BadInput("This link has been used.")

    @router.put("/sign-outs/{serial}", status_code=204)
    async def end_session(serial: _Serial) -> None:
        """Ends a session of the console, for every copy of its cookie."""
        await context.database.write(lambda tx: _end(tx, _SIGN_OUT, serial, context.clock.now()))

    @router.get("/sign-outs")
    async def list_ended_sessions() -> Page[str]:
        """The serials of sessions that were signed out, in one page."""
        query = select(marks.c.name).where(marks.c.name.startswith(_SIGN_OUT))
        rows = await context.database.read(lambda tx: tx.rows(query))
        return Page(items=[row.name.removeprefix(_SIGN_OUT) for row in rows])


def _is_current(now: datetime) -> ColumnElement[bool]:
    # Each of these announces something that has a state of its own, and would outlast it.
    announces = (alerts.c.cause.startswith(each) for each in ("draft:", "confirm:", "offline:"))
    return and_(alerts.c.at > now - WORTH_A_LOOK, alerts.c.title != "", not_(or_(*announces)))


def _end(tx: Tx, kind: str, serial: str, now: datetime) -> bool:
    """False if it had ended before."""
    tx.execute(delete(marks).where(marks.c.name.startswith(kind), marks.c.at < now - _KEPT))
    return bool(tx.insert_new(marks, [{"name": kind + serial, "at": now}], "name"))


def _with_evidence(tx: Tx, page: Page[Send]) -> Page[Send]:
    unknown = [send.id for send in page.items if send.state is SendState.UNKNOWN]
    notes: dict[str, tuple[str, ...]] = {}
    for send, note in tx.rows(select(evidence).where(evidence.c.send.in_(unknown))):
        notes[send] = (*notes.get(send, ()), note)
    items = [send.model_copy(update={"evidence": notes.get(send.id, ())}) for send in page.items]
    return Page(items=items, next=page.next)
