"""The inbox on the today page: which items it shows, and the owner's answer to one."""

import asyncio
from dataclasses import dataclass
from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter, Path
from fastapi.responses import JSONResponse, Response

from yanshi_console.site.dependencies import FormRequest, SignedInRequest
from yanshi_console.site.page_request import PageRequest
from yanshi_console.site.parts import part
from yanshi_contracts.common.words import Phrase
from yanshi_contracts.judge.owner.inbox import Closing, InboxItem, ItemAnswer, ItemKind
from yanshi_contracts.outbox.sends import Attachment
from yanshi_runtime.errors import BadInput, Outage

router = APIRouter()

_Number = Annotated[int, Path(ge=1, lt=2**63)]
_SHOWN = 30
_LAPSED_SHOWN = 5
_LAPSED_SHOWN_FOR = timedelta(days=1)


@dataclass(frozen=True)
class ShownItems:
    items: list[InboxItem]
    next: str | None
    """The cursor for older open items."""


async def items_to_show(request: PageRequest) -> ShownItems:
    """Returns the emergencies, the newest open items by number, and drafts that lapsed lately."""
    api, inbox = request.api, request.at("inbox")
    newest = {"order": "newest", "limit": _SHOWN}
    urgent, page, lapsed = await asyncio.gather(
        api.items(inbox, InboxItem, state="open", kind=ItemKind.URGENT.value, **newest),
        api.page(inbox, InboxItem, state="open", cursor=request.query.get("cursor"), **newest),
        api.items(
            inbox,
            InboxItem,
            kind=ItemKind.DRAFT.value,
            closed_as=Closing.LAPSED.value,
            order="newest",
            limit=_LAPSED_SHOWN,
        ),
    )
    since = request.now - _LAPSED_SHOWN_FOR
    unanswered = [item for item in lapsed if item.closed_at and item.closed_at > since]
    by_number = {item.id: item for item in (*urgent, *reversed(page.items), *unanswered)}
    return ShownItems(list(by_number.values()), page.next)


@router.get("/inbox/{number}")
async def show_card(request: SignedInRequest, number: _Number) -> Response:
    """One card, for the script that keeps each up to date."""
    return await _card(request, number)


@router.post("/inbox/{number}")
async def answer(request: FormRequest, number: _Number) -> Response:
    if "x-csrf-token" not in request.http.headers:
        given = _answer_in(request)
        await request.api.call("POST", request.at("inbox", number), given)
        return request.done("today.dismissed" if given.dismiss else "today.answered")
    try:
        await request.api.call("POST", request.at("inbox", number), _answer_in(request))
    except (BadInput, Outage) as error:
        return await _card(request, number, failure=error.phrase)
    return await _card(request, number)


@router.post("/inbox/{number}/attachment")
async def attach(request: SignedInRequest, number: _Number) -> Response:
    """Stores the body, and answers with what the card's form is to send as `attachment`."""
    address, name = request.at("uploads", "attachment"), request.query.get("name")
    try:
        stored = await request.api.upload(address, request.http, Attachment, name=name)
    except (BadInput, Outage) as error:
        return await _card(request, number, failure=error.phrase)
    return JSONResponse(stored.model_dump())


def _answer_in(request: PageRequest) -> ItemAnswer:
    """Returns the answer that the form gives, to the version of the item that it showed."""
    version = {"version": request.text("version")}
    if (act := request.text("do")) in ("dismiss", "confirm"):
        return ItemAnswer.model_validate(version | {act: True})
    text, attached = request.text("text"), request.text("attachment")
    if text and text == request.text("original") and not attached:
        # An untouched draft goes as it was made, with its bubbles, quotes and stickers.
        return ItemAnswer.model_validate(version | {"send": True})
    if not (text or attached):
        raise BadInput("console.pages.today.no_words")
    attachment = Attachment.model_validate_json(attached) if attached else None
    return ItemAnswer.model_validate(version | {"text": text or None, "attachment": attachment})


async def _card(request: PageRequest, number: int, failure: Phrase | None = None) -> Response:
    request.here = request.url("/")
    item = await part(request.api.get(request.at("inbox", number), InboxItem))
    return await request.render("today/card.html", item=item, failure=failure)
