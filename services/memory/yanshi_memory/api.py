"""Memory's part of the API."""

from typing import Annotated

from fastapi import APIRouter, Query

from yanshi_contracts.base import Id
from yanshi_contracts.recall import Recall, Recollection
from yanshi_memory.recall import Recaller


def routes(recaller: Recaller) -> APIRouter:
    router = APIRouter()

    @router.get("/accounts/{account}/recall")
    async def recall(
        account: str, chat: Id, q: str, k: Annotated[int, Query(ge=1, le=100)] = 10
    ) -> Recollection:
        """What that chat may recall about `q`, best first."""
        return await recaller.recall(Recall(account=account, chat=chat, query=q, k=k))

    return router
