"""Pictures and files that the owner uploads, to send with their own words."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Query, Request

from yanshi_contracts.outbox.sends import FILE_NAME, Attachment
from yanshi_runtime.errors import BadInput, TooLarge
from yanshi_runtime.media.store import MediaStore, image_type, media_hash

MAX_ATTACHMENT_MIB = 20

_BODY = {"requestBody": {"required": True, "content": {"application/octet-stream": {}}}}


def add_routes(router: APIRouter, media: MediaStore) -> None:
    @router.post("/accounts/{account}/uploads/attachment", openapi_extra=_BODY)
    async def upload_attachment(
        account: str,
        request: Request,
        name: Annotated[str, Query(min_length=1, max_length=200, pattern=FILE_NAME)] = "file",
    ) -> Attachment:
        """Stores the body, of up to 20 MiB. Give the answer as `attachment` to send it."""
        received = bytearray()
        async for chunk in request.stream():
            received += chunk
            if len(received) > MAX_ATTACHMENT_MIB * 2**20:
                raise TooLarge("runtime.http.body_too_large", mib=MAX_ATTACHMENT_MIB)
        if not received:
            raise BadInput("outbox.media.empty_attachment")
        data = bytes(received)
        digest = await asyncio.to_thread(media_hash, data)
        await media.put(digest, data)
        return Attachment(kind="image" if image_type(data) else "file", media=digest, name=name)
