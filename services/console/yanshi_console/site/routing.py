"""How a page names its routes."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from re import Pattern
from typing import TypeVar

from starlette.responses import Response
from starlette.routing import compile_path

from yanshi_runtime.door import MAX_BODY_BYTES

Handler = Callable[..., Awaitable[Response]]
HandlerT = TypeVar("HandlerT", bound=Handler)


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    pattern: Pattern[str]
    handler: Handler
    max_bytes: int | None
    """None leaves the body unread, for the handler to stream. Its CSRF token is in a header."""


class Pages:
    """A handler takes the `Visit`, then each `{name}` of its path as a string."""

    def __init__(self) -> None:
        self.routes: list[Route] = []

    def get(self, path: str) -> Callable[[HandlerT], HandlerT]:
        return self._adding("GET", path, 0)

    def post(
        self, path: str, *, max_bytes: int | None = MAX_BODY_BYTES
    ) -> Callable[[HandlerT], HandlerT]:
        """If it raises `BadInput` or `Outage`, the form's page comes back with what was typed."""
        return self._adding("POST", path, max_bytes)

    def _adding(
        self, method: str, path: str, max_bytes: int | None
    ) -> Callable[[HandlerT], HandlerT]:
        def add(handler: HandlerT) -> HandlerT:
            self.routes.append(Route(method, path, compile_path(path)[0], handler, max_bytes))
            return handler

        return add
