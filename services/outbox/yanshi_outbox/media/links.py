"""Short-lived links by which an endpoint fetches an image or a file that the twin sends."""

import hmac
from datetime import datetime, timedelta

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from yanshi_runtime.clock import Clock
from yanshi_runtime.errors import NotFound
from yanshi_runtime.media.store import MediaStore, image_type
from yanshi_runtime.settings.root import Settings

PREFIX = "/media/"

_LASTS = timedelta(minutes=10)


def signed_link(settings: Settings, media: str, now: datetime) -> str:
    until = f"{int((now + _LASTS).timestamp()):012d}"
    return str(settings.public_url).rstrip("/") + _path(settings, until, media)


async def serve(
    settings: Settings, clock: Clock, store: MediaStore, scope: Scope, receive: Receive, send: Send
) -> None:
    until, media, *_ = (scope["path"].removeprefix(PREFIX) + "/").split("/")
    is_signed = hmac.compare_digest(scope["path"].encode(), _path(settings, until, media).encode())
    is_fresh = is_signed and int(until) > clock.now().timestamp()
    if not is_fresh or (data := await store.get(media)) is None:
        raise NotFound("outbox.media.bad_link")
    await as_response(data)(scope, receive, send)


def as_response(data: bytes) -> Response:
    """Returns a response that no browser will run, since a stranger chose the bytes."""
    headers = {"X-Content-Type-Options": "nosniff"}
    return Response(
        data, headers=headers, media_type=image_type(data) or "application/octet-stream"
    )


def _path(settings: Settings, until: str, media: str) -> str:
    key, signed = settings.required_admin_token().encode(), f"{PREFIX}{until}/{media}"
    return f"{signed}/{hmac.digest(key, signed.encode(), 'sha256').hex()}"
