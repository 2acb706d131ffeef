"""Answers to a form that `pages/work/work.js` sends: a JSON line for each step, then the end."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import to_json
from starlette.responses import RedirectResponse, Response, StreamingResponse

from yanshi_console.auth import guard
from yanshi_console.site.page_request import PageRequest
from yanshi_contracts.common.faults import faults_phrase
from yanshi_contracts.common.words import Phrase
from yanshi_contracts.ingest.long_tasks import Step
from yanshi_runtime.errors import BadInput, Outage
from yanshi_runtime.processes.streamed_task import STEPS

T = TypeVar("T")


async def long_work(
    request: PageRequest,
    address: str,
    body: object,
    result: type[T],
    show: Callable[[T], Awaitable[Response]],
    query: dict[str, Any] | None = None,
) -> Response:
    """Streams the steps of an API call. `show` makes the part of the page for its result."""
    steps = request.api.steps(address, body, result, query)
    try:
        # An upload has all been read by then, so the answer can begin.
        first = await anext(steps)
    except (BadInput, Outage) as error:
        return await failure(request, error.phrase)

    async def lines() -> AsyncIterator[bytes | memoryview]:
        async with aclosing(steps):
            yield (await line_for(request, first, show)).body
            async for step in steps:
                yield (await line_for(request, step, show)).body

    return streamed(lines())


async def line_for(
    request: PageRequest, step: Step[T], show: Callable[[T], Awaitable[Response]]
) -> Response:
    """Returns the line that tells the page of a step."""
    if step.error is not None:
        return await failure(request, step.error_phrase or step.error)
    if step.result is not None:
        return await outcome(request, show(step.result))
    if step.stage is None:
        return _line()
    if step.stage == "gathering":
        label = request.t("work.stage.gathering")
        return _line(label=f"{label} {step.done:,.0f}" if step.done else label)
    return _line(label=request.t(f"work.stage.{step.stage}", file=step.file), done=step.done)


def streamed(lines: AsyncIterator[bytes | memoryview]) -> Response:
    return StreamingResponse(lines, headers={"X-Accel-Buffering": "no"}, media_type=STEPS)


async def outcome(request: PageRequest, work: Awaitable[Response]) -> Response:
    """Answers for work with no steps, which gives a part of the page, or `request.done`."""
    try:
        return _ending(await work)
    except (BadInput, Outage) as error:
        return await failure(request, error.phrase)
    except ValidationError as error:
        return await failure(request, faults_phrase(error.errors()))


def allowing(page: Response, name: str) -> Response:
    """Lets a frame of this page show the report or the blind test, by their hashes."""
    from yanshi_history.pages import inline

    policy, own = guard.HEADERS["Content-Security-Policy"], inline(name)
    for directive, source in (("script-src", own.allowed_script), ("style-src", own.allowed_style)):
        policy = policy.replace(f"{directive} 'self'", f"{directive} 'self' {source!s}")
    page.headers["Content-Security-Policy"] = policy
    return page


async def failure(request: PageRequest, cause: Phrase | str) -> Response:
    return _ending(await request.render("work/failed.html", cause=cause))


def _ending(response: Response) -> Response:
    if not isinstance(response, RedirectResponse):
        return _line(html=bytes(response.body).decode())
    going = _line(go=response.headers["location"])
    going.raw_headers += [pair for pair in response.raw_headers if pair[0] == b"set-cookie"]
    return going


def _line(**step: object) -> Response:
    return Response(to_json(step) + b"\n", media_type=STEPS)
