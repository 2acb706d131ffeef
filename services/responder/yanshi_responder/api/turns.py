"""What turns left behind: drafts, and the diary."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query

from yanshi_contracts.common.base import Page
from yanshi_contracts.judge.turns import Draft
from yanshi_contracts.responder.diary import Diary
from yanshi_responder.diary import store as diary
from yanshi_responder.replies.store import draft_of, drafts_of
from yanshi_runtime.database.base import Database
from yanshi_runtime.http.routing import Paging


def add_routes(router: APIRouter, database: Database) -> None:
    @router.get("/accounts/{account}/runs/{run}/draft")
    async def get_draft(account: str, run: str) -> Draft:
        """The responder's part of a run. It is empty for a run that never reached it."""
        return await database.read(lambda tx: draft_of(tx, account, run))

    @router.get("/accounts/{account}/replies")
    async def get_replies(
        account: str, run: Annotated[list[str], Query(max_length=200)]
    ) -> dict[str, list[str]]:
        """The drafts of those of these runs that have one."""
        return await database.read(partial(drafts_of, account, run))

    @router.get("/accounts/{account}/diary")
    async def list_diaries(account: str, paging: Paging) -> Page[Diary]:
        """Each night's diary, with the messages that each item cites."""
        query = diary.of_account(account)
        return await database.read(lambda tx: paging.page(tx, query, Diary))
