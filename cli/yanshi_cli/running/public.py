"""The public listener: callbacks and signed media links, and nothing else."""

from starlette.types import ASGIApp, Receive, Scope, Send

from yanshi_contracts.common.words import phrase
from yanshi_runtime.http.auth import problem

_PREFIXES = ("/hooks/", "/media/")


def public_part(app: ASGIApp) -> ASGIApp:
    """Returns an app that passes on only the public paths."""

    async def route(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"].startswith(_PREFIXES):
            await app(scope, receive, send)
        else:
            await problem(404, phrase("cli.running.not_public"))(scope, receive, send)

    return route
