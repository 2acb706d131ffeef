"""Stored media, for a browser that has a session and no token."""

from starlette.responses import Response

from yanshi_console.site.routing import Pages
from yanshi_console.site.visit import Visit

pages = Pages()

_INERT = {
    "Content-Security-Policy": "default-src 'none'; sandbox",
    # Not kept beyond a few minutes, since its sender may be erased.
    "Cache-Control": "private, max-age=300",
}


@pages.get("/files/{media}")
async def file(visit: Visit, media: str) -> Response:
    """The outbox names a type only for what cannot hold a script."""
    answer = await visit.api.call("GET", visit.at("media", media))
    return Response(answer.content, headers=_INERT, media_type=answer.headers["content-type"])
