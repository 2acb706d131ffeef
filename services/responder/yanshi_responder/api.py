"""The responder's part of the API."""

from fastapi import APIRouter

from yanshi_contracts.turns import Draft
from yanshi_responder.store import draft_of
from yanshi_runtime.node import Node


def routes(node: Node) -> APIRouter:
    router = APIRouter()

    @router.get("/accounts/{account}/runs/{run}/draft")
    async def get_draft(account: str, run: str) -> Draft:
        """The responder's part of a run. It is empty for a run that never reached it."""
        return await node.database.read(lambda tx: draft_of(tx, account, run))

    return router
