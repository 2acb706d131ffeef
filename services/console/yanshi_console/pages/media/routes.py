"""The routes of the media page."""

from fastapi import APIRouter
from fastapi.responses import Response

from yanshi_console.site.dependencies import SignedInRequest

router = APIRouter()

_INERT = {
    "Content-Security-Policy": "default-src 'none'; sandbox",
    # Not kept beyond a few minutes, since its sender may be erased.
    "Cache-Control": "private, max-age=300",
}


@router.get("/files/{media}")
async def file(request: SignedInRequest, media: str) -> Response:
    """Serves a file. The outbox names a type only for what cannot hold a script."""
    answer = await request.api.call("GET", request.at("media", media))
    return Response(answer.content, headers=_INERT, media_type=answer.headers["content-type"])
