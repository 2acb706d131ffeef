"""A service's API: its own routes, and those that every service has."""

import re
from collections.abc import AsyncIterator, Iterator
from itertools import islice
from typing import Any

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.routing import iter_route_contexts
from pydantic_core import from_json
from sqlalchemy import delete, insert, select

from yanshi_contracts.common.audit import BacklogReport, Change
from yanshi_contracts.common.base import MAX_ID_CHARS, MAX_IDS, Page
from yanshi_contracts.common.set_aside import Retried, SetAside
from yanshi_runtime.database.tables import changes
from yanshi_runtime.errors import BadInput
from yanshi_runtime.http.auth import API, is_upload
from yanshi_runtime.http.routing import NO_CHANGE, Paging, create_api
from yanshi_runtime.service.context import ServiceContext, Wiring

_WORD = re.compile(r"[a-z_-]{1,32}")
_NAMING = ("mode", "speak", "persona", "model")
_MAX_NAME_CHARS = 64
_MAX_FIELDS = 32


def service_api(context: ServiceContext, wiring: Wiring) -> FastAPI:
    routes = wiring.routes()

    @routes.get("/backlog", include_in_schema=False)
    async def backlog() -> BacklogReport:
        return await context.backlog_report(wiring)

    @routes.get("/changes", include_in_schema=False)
    async def list_changes(paging: Paging) -> Page[Change]:
        return await context.database.read(lambda tx: paging.page(tx, select(changes), Change))

    @routes.get("/set-aside", include_in_schema=False)
    async def list_set_aside(limit: int, after: str = "") -> list[SetAside]:
        return await context.retries.listed(after, limit)

    @routes.post("/set-aside/{id}/retry", include_in_schema=False)
    async def retry_set_aside(id: str) -> Retried:
        return Retried(outcome=await context.retries.retry(id))

    @routes.delete("/set-aside/{id}", include_in_schema=False)
    async def discard_set_aside(id: str) -> SetAside:
        return await context.retries.discard(id)

    @routes.get("/openapi.json", include_in_schema=False)
    async def openapi() -> dict[str, Any]:
        return api.openapi()

    @routes.get("/paths", include_in_schema=False)
    async def paths() -> list[tuple[str, str]]:
        return [
            (method, f"{API}{route.path}")
            for route in iter_route_contexts(routes.routes)
            if route.include_in_schema
            for method in route.methods or ()
        ]

    async def record_change(request: Request) -> AsyncIterator[None]:
        """Records the call before it runs, so that no crash leaves a change off the record."""
        marks = request.scope["route"].openapi_extra or {}
        if request.method == "GET" or NO_CHANGE.items() <= marks.items():
            yield
            return
        body = b"" if is_upload(request.scope) else await request.body()
        add = insert(changes).returning(changes.c.seq)
        values = {
            "at": context.clock.now(),
            "method": request.method,
            "path": request.scope["path"].removeprefix(API),
            "fields": dict(islice(_without_text(from_json(body or b"{}")), _MAX_FIELDS)),
        }
        seq = await context.database.write(lambda tx: tx.scalar(add, **values))
        try:
            yield
        except (BadInput, RequestValidationError):
            refused = delete(changes).where(changes.c.seq == seq)
            await context.database.write(lambda tx: tx.execute(refused))
            raise

    api = create_api(context.settings, routes, Depends(record_change, scope="function"))
    return api


def _without_text(given: object, prefix: str = "") -> Iterator[tuple[str, object]]:
    """Yields a body's switches, numbers and chats. Free text may quote someone who is erased."""
    for name, value in given.items() if isinstance(given, dict) else ():
        if not _WORD.fullmatch(name):
            continue
        if isinstance(value, dict):
            yield from _without_text(value, f"{prefix}{name}.")
        elif isinstance(value, list):
            yield prefix + name, f"{len(value)} × …"
            if prefix + name == "chats" and len(value) <= MAX_IDS:
                yield "chat_ids", [str(each)[:MAX_ID_CHARS] for each in value]
        elif isinstance(value, str) and (name not in _NAMING or len(value) > _MAX_NAME_CHARS):
            yield prefix + name, "…"
        else:
            yield prefix + name, value
