"""The route by which a page that was opened again follows its work."""

from fastapi import APIRouter
from fastapi.responses import Response

from yanshi_console.pages.work.lasting import Lasting
from yanshi_console.site.dependencies import SignedInRequest

router = APIRouter()


@router.post("/work/{name}")
async def follow(request: SignedInRequest, work: Lasting, name: str) -> Response:
    return await work.follow(request, name)
