"""The routes of the pages on what the twin has learnt, and how ready it is."""

import asyncio
from contextlib import suppress
from functools import partial

from fastapi import APIRouter
from fastapi.responses import Response

from yanshi_console.forms import picking
from yanshi_console.pages.learning.chart import SHARES, chart
from yanshi_console.site.client import parsed
from yanshi_console.site.dependencies import FormRequest, SignedInRequest
from yanshi_console.site.page_request import PageRequest
from yanshi_console.site.parts import part, rows_of
from yanshi_contracts.judge.likeness.lessons import Lesson, StyleNote
from yanshi_contracts.judge.likeness.readiness import (
    OtherDraft,
    Rating,
    Readiness,
    Studied,
    UnratedReply,
)
from yanshi_runtime.errors import BadInput, NotFound, Outage

router = APIRouter()

_LESSONS_ON_A_PAGE = 30
_MAX_CHOICES = 5


@router.get("/learning")
async def show_readiness(request: SignedInRequest) -> Response:
    listed = await part(request.api.items(request.at("readiness"), Readiness))
    chats = rows_of(listed)
    asked = [each for each in chats if each.chat == request.query.get("chat")]
    charted = next(iter(asked or chats), None)
    return await request.render(
        "learning/page.html",
        chats=listed,
        charted=charted,
        chart=chart(charted.weeks, request.now.date()) if charted else None,
        shares=SHARES,
        unrated=request.api.items(request.at("unrated"), UnratedReply),
        names=request.names(each.chat for each in chats),
    )


@router.post("/learning/choices")
async def offer_choices(request: FormRequest) -> Response:
    replies = await request.api.items(request.at("unrated"), UnratedReply)
    others = await asyncio.gather(*(_other_draft(request, each.run) for each in replies))
    return await request.render(
        "learning/choices.html",
        choices=list(zip(replies, others, strict=True)),
        names=request.names(each.chat for each in replies),
    )


@router.post("/learning/choices/made")
async def keep_choices(request: FormRequest) -> Response:
    ratings = [each for place in range(_MAX_CHOICES) if (each := _chosen(request, place))]
    if not ratings:
        return request.done("learning.choices.none_made", to=request.url("/learning"))
    refusals = []
    # One reply whose words were withdrawn meanwhile must not cost the other choices.
    for rating in ratings:
        try:
            await request.api.call("POST", request.at("lessons"), rating)
        except BadInput as refusal:
            refusals.append(refusal)
    if len(refusals) == len(ratings):
        raise refusals[0]
    notice = "learning.choices.some_kept" if refusals else "learning.kept"
    return request.done(notice, to=request.url("/learning/lessons"))


@router.get("/learning/lessons")
async def show_lessons(request: SignedInRequest) -> Response:
    chat = request.query.get("chat")
    lessons, notes = await asyncio.gather(
        part(
            request.api.page(
                request.at("lessons"),
                Lesson,
                chat=chat,
                cursor=request.query.get("cursor"),
                limit=_LESSONS_ON_A_PAGE,
                order="newest",
            )
        ),
        part(request.api.items(request.at("style-notes"), StyleNote, chat=chat, limit=1000)),
    )
    listed = [*(each.chat for each in rows_of(lessons)), *(each.chat for each in rows_of(notes))]
    return await request.render(
        "learning/lessons.html",
        chat=chat,
        lessons=lessons,
        notes=notes,
        names=request.names([chat, *listed]),
        choices=picking.chats(request),
    )


@router.post("/learning/runs/{account}/{run}")
async def rate(request: FormRequest, account: str, run: str) -> Response:
    is_like, answer = request.text("like") == "yes", request.text("answer") or None
    await request.api.call(
        "POST", request.at("lessons"), Rating(run=run, like=is_like, answer=answer)
    )
    return request.done("learning.kept")


@router.post("/learning/lessons/{id}/delete")
async def delete_lesson(request: FormRequest, id: str) -> Response:
    await request.api.call("DELETE", request.at("lessons", id))
    return request.done("done.deleted")


@router.post("/learning/notes/{id}/delete")
async def delete_note(request: FormRequest, id: str) -> Response:
    await request.api.call("DELETE", request.at("style-notes", id))
    return request.done("done.deleted")


@router.post("/learning/study")
async def study(request: FormRequest) -> Response:
    chat = await picking.picked(request.text("chat"), partial(picking.chats, request))
    answer = await request.api.call("POST", request.at("chats", chat, "style-study"))
    studied = parsed(answer, Studied)
    if studied.item is None:
        raise BadInput(studied.outcome)
    return request.done("learning.notes.proposed", to=request.url("/"))


async def _other_draft(request: PageRequest, run: str) -> str | None:
    """Returns a second draft, or None, with which the owner can still judge the first."""
    with suppress(Outage, BadInput, NotFound):
        answer = await request.api.call("POST", request.at("unrated", run, "other-draft"))
        return parsed(answer, OtherDraft).text
    return None


def _chosen(request: PageRequest, place: int) -> Rating | None:
    run, choice = request.text(f"run{place}"), request.text(f"choice{place}")
    if own := request.text(f"answer{place}"):
        return Rating(run=run, like=False, answer=own)
    if choice == "other":
        return Rating(
            run=run, like=False, answer=request.text(f"other{place}"), is_twins_answer=True
        )
    return Rating(run=run, like=choice == "draft") if choice else None
