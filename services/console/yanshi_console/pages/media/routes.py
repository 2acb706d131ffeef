"""A message's picture, recording, video or file."""

import re

from fastapi import APIRouter
from fastapi.responses import Response

from yanshi_console.site.dependencies import SignedInRequest
from yanshi_runtime.errors import BadInput
from yanshi_runtime.media.describing import TranscriptionFailed, in_common_format

router = APIRouter()

_INERT = {
    "Content-Security-Policy": "default-src 'none'; sandbox",
    # Not kept beyond a few minutes, since its sender may be erased.
    "Cache-Control": "private, max-age=300",
}
_SOUNDS = {"wav": "audio/wav", "amr": "audio/amr", "ogg": "audio/ogg", "mp3": "audio/mpeg"}
_RANGE = re.compile(r"bytes=([0-9]{1,12})-([0-9]{0,12})")


@router.get("/files/{media}")
async def file(request: SignedInRequest, media: str) -> Response:
    """Serves a file. The outbox names a type only for what cannot hold a script."""
    answer = await request.api.call("GET", request.at("media", media))
    return Response(answer.content, headers=_INERT, media_type=answer.headers["content-type"])


@router.get("/files/{media}/voice")
async def voice(request: SignedInRequest, media: str) -> Response:
    """Serves a recording in a format that a browser plays."""
    answer = await request.api.call("GET", request.at("media", media))
    try:
        sound, extension = await in_common_format(answer.content)
    except TranscriptionFailed as error:
        raise BadInput(error.phrase) from None
    response = _for_a_player(request, sound, _SOUNDS[extension])
    response.headers["Content-Disposition"] = f'inline; filename="voice.{extension}"'
    return response


@router.get("/files/{media}/video")
async def video(request: SignedInRequest, media: str) -> Response:
    answer = await request.api.call("GET", request.at("media", media))
    return _for_a_player(request, answer.content, "video/mp4")


def _for_a_player(request: SignedInRequest, data: bytes, kind: str) -> Response:
    """Returns the bytes, or the range that was asked for, without which Safari plays nothing."""
    headers = _INERT | {"Accept-Ranges": "bytes"}
    if asked := _RANGE.fullmatch(request.http.headers.get("range", "")):
        first, last = int(asked[1]), min(int(asked[2] or len(data)), len(data) - 1)
        if first <= last:
            headers["Content-Range"] = f"bytes {first}-{last}/{len(data)}"
            return Response(data[first : last + 1], 206, headers, kind)
    return Response(data, 200, headers, kind)
