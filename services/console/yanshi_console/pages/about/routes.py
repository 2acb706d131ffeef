"""The routes of the page about the owner."""

import hashlib
from datetime import date, datetime, time, timedelta
from functools import partial

from fastapi import APIRouter
from fastapi.responses import Response

from yanshi_console.forms import picking
from yanshi_console.site.dependencies import FormRequest, SignedInRequest
from yanshi_console.site.page_request import PageRequest
from yanshi_console.site.parts import part, rows_of
from yanshi_contracts.common.words import say
from yanshi_contracts.judge.owner.about import (
    BASICS,
    CIRCLE,
    EVERYONE,
    USUAL_CIRCLES,
    Circle,
    Statement,
    StatementBody,
)
from yanshi_runtime.errors import BadInput

router = APIRouter()


@router.get("/about")
async def show(request: SignedInRequest) -> Response:
    statements = await part(request.api.items(request.at("about"), Statement, limit=1000))
    circles = await part(request.api.items(request.at("circles"), Circle))
    audiences = {each for statement in rows_of(statements) for each in statement.chats}
    named = {each.removeprefix(CIRCLE) for each in audiences if each.startswith(CIRCLE)}
    sizes = dict.fromkeys((*USUAL_CIRCLES, *sorted(named)), 0)
    sizes |= {circle.name: len(circle.chats) for circle in rows_of(circles)}
    told = {statement.name for statement in rows_of(statements)}
    return await request.render(
        "about/page.html",
        statements=statements,
        circles={CIRCLE + name: (name, size) for name, size in sizes.items()},
        names=request.names(a for a in audiences if a != EVERYONE and not a.startswith(CIRCLE)),
        choices=picking.chats(request),
        basics=[name for name in BASICS if name not in told],
        last_day=partial(_last_day, request),
    )


@router.post("/about")
async def add(request: FormRequest) -> Response:
    # The same words twice are one statement.
    name = hashlib.blake2s(request.text("text").encode(), digest_size=3).hexdigest()
    await request.api.call("PUT", request.at("about", name), await _body(request))
    return request.done()


@router.post("/about/basics")
async def add_basics(request: FormRequest) -> Response:
    answers = {name: text for name in BASICS if (text := request.text(name))}
    if not answers:
        raise BadInput("console.pages.about.no_basics")
    audience = await _audience(request)
    bodies = {
        name: StatementBody(
            text=say(request.language, f"contracts.judge.basics.{name}.statement", text=text),
            chats=audience,
        )
        for name, text in answers.items()
    }
    for name, body in bodies.items():
        await request.api.call("PUT", request.at("about", name), body)
    return request.done()


@router.post("/about/statements/{name}")
async def edit(request: FormRequest, name: str) -> Response:
    stored = await request.api.get(request.at("about", name), Statement)
    body = await _body(request)
    if request.text("until") == _last_day(request, stored):
        body = body.model_copy(update={"until": stored.until})
    await request.api.call("PUT", request.at("about", name), body)
    return request.done()


@router.post("/about/statements/{name}/delete")
async def delete(request: FormRequest, name: str) -> Response:
    await request.api.call("DELETE", request.at("about", name))
    return request.done("done.deleted")


async def _body(request: PageRequest) -> StatementBody:
    audience = await _audience(request)
    return StatementBody(text=request.text("text"), chats=audience, until=_until(request))


async def _audience(request: PageRequest) -> tuple[str, ...]:
    chosen = [each for each in request.form.getlist("chats") if isinstance(each, str)]
    if typed := request.text("chat"):
        chosen.append(await picking.picked(typed, partial(picking.chats, request)))
    return tuple(chosen)


def _until(request: PageRequest) -> datetime | None:
    """Returns the end of the day that was typed."""
    if not (typed := request.text("until")):
        return None
    try:
        following = date.fromisoformat(typed) + timedelta(days=1)
    except (ValueError, OverflowError):
        raise BadInput("console.pages.about.no_day") from None
    return datetime.combine(following, time(), request.now.tzinfo)


def _last_day(request: PageRequest, statement: Statement) -> str:
    if statement.until is None:
        return ""
    last = statement.until.astimezone(request.now.tzinfo) - timedelta(seconds=1)
    return last.date().isoformat()
