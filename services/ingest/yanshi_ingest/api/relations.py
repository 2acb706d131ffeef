"""The API that proposes who is who."""

from typing import Annotated

from fastapi import APIRouter, Query

from yanshi_contracts.common.base import Page
from yanshi_contracts.ingest.proposals import Proposal
from yanshi_ingest.api.browsing import Cursor, Limit
from yanshi_ingest.archive.group_store import Groups
from yanshi_ingest.browsing.chat_store import chat_list
from yanshi_ingest.relations.guessing import propose
from yanshi_ingest.relations.store import evidence_of
from yanshi_runtime.channels import app_of
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.settings.root import Settings


def add_routes(router: APIRouter, settings: Settings, database: Database) -> None:
    @router.get("/accounts/{account}/proposals")
    async def list_proposals(
        account: str,
        q: Annotated[str, Query(max_length=200)] = "",
        limit: Limit = 50,
        cursor: Cursor = "",
    ) -> Page[Proposal]:
        """Guesses at who is who, the latest active chats first. No model is asked."""
        is_automated, owner_chats = app_of(settings, account).is_automated, settings.owner_chats()

        def read(tx: Tx) -> Page[Proposal]:
            groups, skip = Groups(settings), int(cursor or 0)
            chats = chat_list(tx, groups, account, name=q.strip(), ids=(), skip=skip, limit=limit)
            items = [
                propose(evidence_of(tx, account, chat))
                for chat in chats.items
                if not is_automated(chat.id) and (account, chat.id) not in owner_chats
            ]
            return Page(items=items, next=chats.next)

        return await database.read(read)
