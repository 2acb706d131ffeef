"""Work that goes on when its page is closed. This process keeps its latest step, in memory."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, Any, Generic, TypeVar

from fastapi import Depends, Request, Response
from pydantic import ValidationError
from starlette.requests import ClientDisconnect

from yanshi_console.forms.long_work import failure, line_for, streamed
from yanshi_console.site.page_request import PageRequest
from yanshi_contracts.common.faults import faults_phrase
from yanshi_contracts.common.words import Phrase, phrase
from yanshi_contracts.ingest.imports import LastErasure
from yanshi_contracts.ingest.long_tasks import Step
from yanshi_runtime.errors import BadInput, Outage

T = TypeVar("T")

_KEPT_S = 30 * 60
_QUIET_S = 10


@dataclass
class _Work(Generic[T]):
    show: Callable[[PageRequest, T], Awaitable[Response]]
    is_shown_once: bool
    last_erasure: datetime | None
    """When a person was last erased as it began. A later erasure may cover its result."""
    step: Step[T] = field(default_factory=Step)
    moved: asyncio.Event = field(default_factory=asyncio.Event)
    task: asyncio.Task[None] | None = None

    @property
    def is_over(self) -> bool:
        return self.step.result is not None or self.step.error is not None

    def note(self, step: Step[T]) -> None:
        # An empty step only says that work goes on.
        if step.model_fields_set:
            self.step = step
        self.moved.set()
        self.moved = asyncio.Event()

    def fail(self, cause: Phrase) -> None:
        self.note(Step(error=str(cause), error_phrase=cause))


class LastingWork:
    """Each account has one piece of work of each name."""

    def __init__(self) -> None:
        self._work: dict[tuple[str, str], _Work[Any]] = {}

    def has(self, request: PageRequest, name: str) -> bool:
        return (request.account, name) in self._work

    def drop(self, request: PageRequest, name: str) -> None:
        work = self._work.pop((request.account, name), None)
        if work and work.task:
            work.task.cancel()

    async def start(
        self,
        request: PageRequest,
        name: str,
        steps: AsyncGenerator[Step[T]],
        show: Callable[[PageRequest, T], Awaitable[Response]],
        *,
        writes: bool = False,
    ) -> Response:
        """Runs the steps in place of earlier work of the name, and streams them.

        Work that `writes` is never cut short for another, and its result is shown just once.
        """
        key = request.account, name
        last_erasure = await _last_erasure(request)
        if writes and key in self._work and not self._work[key].is_over:
            async for _ in request.http.stream():
                pass  # A browser listens only after it has sent all.
            return await failure(request, phrase("console.pages.work.busy"))
        self.drop(request, name)
        work = self._work[key] = _Work(show, writes, last_erasure)
        begun = work.moved
        work.task = asyncio.create_task(self._run(key, work, steps))
        # An upload has all been read by then, so the answer can begin.
        await begun.wait()
        return streamed(self._lines(request, key, work))

    async def follow(self, request: PageRequest, name: str) -> Response:
        """Streams the work's steps from where it now is, or just its result."""
        key = request.account, name
        work = self._work.get(key)
        if work and not work.is_shown_once and work.last_erasure != await _last_erasure(request):
            self.drop(request, name)
        if work is None or key not in self._work:
            return await failure(request, phrase("console.pages.work.not_kept"))
        return streamed(self._lines(request, key, work))

    async def _run(
        self, key: tuple[str, str], work: _Work[T], steps: AsyncGenerator[Step[T]]
    ) -> None:
        try:
            async with contextlib.aclosing(steps):
                async for step in steps:
                    work.note(step)
        except (BadInput, Outage) as error:
            work.fail(error.phrase)
        except ValidationError as error:
            work.fail(faults_phrase(error.errors()))
        except ClientDisconnect:
            self._forget(key, work)
        finally:
            if not work.is_over:
                work.fail(phrase("console.pages.work.stopped"))
        await asyncio.sleep(_KEPT_S)
        self._forget(key, work)

    async def _lines(
        self, request: PageRequest, key: tuple[str, str], work: _Work[T]
    ) -> AsyncIterator[bytes | memoryview]:
        while True:
            moved, is_last = work.moved, work.is_over
            yield (
                await line_for(request, work.step, lambda result: work.show(request, result))
            ).body
            if is_last:
                break
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(moved.wait(), _QUIET_S)
        if work.is_shown_once or work.step.error:
            self._forget(key, work)

    def _forget(self, key: tuple[str, str], work: _Work[Any]) -> None:
        if self._work.get(key) is work:
            del self._work[key]


async def one_step(result: Callable[[], Awaitable[T]]) -> AsyncGenerator[Step[T]]:
    """Makes steps of a call that has none."""
    yield Step()
    yield Step(result=await result())


async def _last_erasure(request: PageRequest) -> datetime | None:
    with contextlib.suppress(Outage):
        return (await request.api.get(request.at("erasures", "last"), LastErasure)).at
    return None


async def _of_this_site(http: Request) -> LastingWork:
    if not hasattr(http.app.state, "lasting_work"):
        http.app.state.lasting_work = LastingWork()
    work: LastingWork = http.app.state.lasting_work
    return work


Lasting = Annotated[LastingWork, Depends(_of_this_site)]
