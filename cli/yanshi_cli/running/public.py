"""The public listener: callbacks and signed media links, and nothing else."""

import socket
from functools import partial

from starlette.types import ASGIApp, Receive, Scope, Send

from yanshi_cli.running.process import listen
from yanshi_contracts.common.words import phrase
from yanshi_runtime.errors import SetupError
from yanshi_runtime.http.auth import problem
from yanshi_runtime.settings.root import Settings

_PREFIXES = ("/hooks/", "/media/")


def listen_publicly(settings: Settings) -> socket.socket:
    try:
        return listen(
            settings.model_copy(update={"host": settings.public_host}), settings.public_port
        )
    except SetupError as error:
        raise SetupError(str(error).replace("--port", "public_port")) from None


def public_part(app: ASGIApp) -> ASGIApp:
    return partial(_route, app)


async def _route(app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
    is_public = scope["path"].startswith(_PREFIXES)
    await (app if is_public else problem(404, phrase("cli.running.not_public")))(
        scope, receive, send
    )
