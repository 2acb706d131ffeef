"""Tools, their writes, and the notebook."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Path

from yanshi_contracts.common.base import Page
from yanshi_contracts.responder.tools import Action, Confirmation, Entry, Feed
from yanshi_responder.notebook import store as entries
from yanshi_responder.notebook.calendar_feed import feed_path
from yanshi_responder.tools.toolbox import Toolbox
from yanshi_responder.tools.writes.store import ActionStore
from yanshi_runtime.database.base import Database
from yanshi_runtime.errors import NotFound
from yanshi_runtime.http.routing import Paging
from yanshi_runtime.settings.root import Settings


def add_routes(
    router: APIRouter,
    settings: Settings,
    database: Database,
    actions: ActionStore,
    toolbox: Toolbox,
) -> None:
    @router.get("/tools")
    async def list_tools() -> dict[str, list[str]]:
        """The names that a chat's `tools` can hold, and the tools behind each."""
        return {name: [tool.name for tool in tools] for name, tools in toolbox.sets.items()}

    @router.get("/accounts/{account}/actions")
    async def list_actions(
        account: str, paging: Paging, run: str | None = None, waiting: bool = False
    ) -> Page[Action]:
        """What tools wrote, and the risky calls that wait for the owner."""
        query = actions.listing(account, run=run, only_waiting=waiting)
        return await database.read(lambda tx: paging.page(tx, query, Action))

    @router.post("/accounts/{account}/actions/{number}", status_code=204)
    async def decide_action(
        account: str, number: Annotated[int, Path(ge=1, lt=2**63)], word: Confirmation
    ) -> None:
        """Confirm or deny a risky call."""
        decide = partial(actions.decide, [account], number, confirm=word.confirm)
        if not await database.write(decide):
            raise NotFound("responder.tools.writes.not_waiting", number=number)

    @router.get("/accounts/{account}/chats/{chat}/entries")
    async def list_entries(account: str, chat: str, paging: Paging) -> Page[Entry]:
        """The notes, to-dos and events that were made in a chat."""
        query = entries.of_chat(account, chat)
        return await database.read(lambda tx: paging.page(tx, query, Entry))

    @router.get("/accounts/{account}/chats/{chat}/calendar")
    async def get_calendar(account: str, chat: str) -> Feed:
        """The ICS feed of a chat's events."""
        return Feed(path=feed_path(settings, account, chat))
