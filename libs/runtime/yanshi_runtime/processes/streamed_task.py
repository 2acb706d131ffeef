"""Long work for one request, in a child process, so that it neither stalls chat nor stays.

Nothing is stored about it, so any replica can do it. It ends when its caller goes away.
"""

import asyncio
import contextlib
import pickle
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator
from typing import Any

from pydantic_core import to_json
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from yanshi_contracts.common.words import phrase
from yanshi_contracts.ingest.long_tasks import MAX_UPLOAD_BYTES, Step
from yanshi_runtime.errors import BadInput, TooLarge
from yanshi_runtime.processes.launcher import launched, python_module
from yanshi_runtime.settings.root import Settings

STEPS = "application/x-ndjson"
UPLOAD: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "content": {
            "multipart/form-data": {
                "schema": {
                    "type": "object",
                    "required": ["file"],
                    "properties": {
                        "file": {"type": "array", "items": {"type": "string", "format": "binary"}}
                    },
                }
            }
        },
    }
}
"""As `openapi_extra`, describes the body of an upload."""

_CHILD = "yanshi_runtime.processes.streamed_task_child"
_AT_ONCE = 2
_QUIET_S = 10
_LONGEST_LINE_BYTES = 2**26
_TOO_LARGE = phrase("runtime.processes.upload_too_large", gib=MAX_UPLOAD_BYTES // 2**30)


def steps_of(result: type) -> dict[str, Any]:
    """The arguments of a route that answers with steps."""
    step = Step[result]  # type: ignore[valid-type]
    return {"response_class": _Steps, "responses": {200: {"model": step}}}


class _Steps(Response):
    media_type = STEPS


class StreamedTask:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._slots = asyncio.Semaphore(_AT_ONCE)

    def run(self, function: str, *arguments: object, upload: Request | None = None) -> Response:
        """Calls `MODULE:NAME` with the settings, a `Progress` and these arguments.

        With `upload`, its content type comes last, and its body on standard input.
        """
        if upload is not None:
            if int(upload.headers.get("content-length") or 0) > MAX_UPLOAD_BYTES:
                raise TooLarge(_TOO_LARGE)
            kind = upload.headers.get("content-type", "")
            if not kind.lower().startswith("multipart/form-data"):
                raise BadInput("runtime.processes.not_multipart")
            arguments = (*arguments, kind)
        return _Running(self._slots, pickle.dumps((function, self._settings, arguments)), upload)


class _Running(Response):
    def __init__(self, slots: asyncio.Semaphore, order: bytes, upload: Request | None) -> None:
        super().__init__()
        self._slots = slots
        self._order = order
        self._upload = upload

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        pipes = {"stdin": PIPE, "stdout": PIPE, "limit": _LONGEST_LINE_BYTES}
        async with self._slots, launched(_CHILD, python_module(_CHILD), **pipes) as child:
            await self._feed(child.process)
            headers = {"X-Accel-Buffering": "no"}
            answer = StreamingResponse(_lines(child.process), 200, headers, STEPS)
            await answer(scope, receive, send)

    async def _feed(self, child: Process) -> None:
        assert child.stdin is not None
        child.stdin.write(self._order)
        size = 0
        if self._upload is not None:
            async for chunk in self._upload.stream():
                if (size := size + len(chunk)) > MAX_UPLOAD_BYTES:
                    raise TooLarge(_TOO_LARGE)
                # A child that gave up has said why, but a browser listens only after sending all.
                with contextlib.suppress(ConnectionError, RuntimeError):
                    if not child.stdin.is_closing():
                        child.stdin.write(chunk)
                        await child.stdin.drain()
        child.stdin.close()


async def _lines(child: Process) -> AsyncIterator[bytes]:
    assert child.stdout is not None
    while True:
        try:
            async with asyncio.timeout(_QUIET_S):
                line = await child.stdout.readline()
        except TimeoutError:
            line = b"{}\n"
        if not line.endswith(b"\n"):
            break
        yield line
    if code := await child.wait():
        error = phrase("runtime.processes.child_ended", exit_code=code)
        yield to_json({"error": str(error), "error_phrase": error}) + b"\n"
