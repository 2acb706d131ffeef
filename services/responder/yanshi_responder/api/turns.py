"""What turns left behind: drafts, the writes of tools, the coach's notes and the diary."""

from collections import Counter
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Path, Query
from sqlalchemy import ColumnElement, and_, select

from yanshi_contracts.common.base import Page
from yanshi_contracts.judge.turns import Draft
from yanshi_contracts.responder.coaching import CoachedChat, Coaching, Review
from yanshi_contracts.responder.diary import Diary
from yanshi_contracts.responder.tools import Action, ActionState, Confirmation, Entry, Feed
from yanshi_responder.coach import store as coach
from yanshi_responder.notebook import store as entries
from yanshi_responder.notebook.calendar_feed import feed_path
from yanshi_responder.replies.store import draft_of
from yanshi_responder.tables import actions, coachings, diaries, turns
from yanshi_responder.tools.toolbox import Toolbox
from yanshi_responder.tools.writes.actions import Actions
from yanshi_runtime.errors import NotFound
from yanshi_runtime.http.routing import Paging
from yanshi_runtime.service.context import ServiceContext


def add_routes(
    router: APIRouter, context: ServiceContext, writes: Actions, toolbox: Toolbox
) -> None:
    def waits() -> ColumnElement[bool]:
        fresh = select(actions.c.seq).where(actions.c.due_at > context.clock.now()).correlate(None)
        return and_(actions.c.seq.in_(fresh), actions.c.state == ActionState.WAITING)

    @router.get("/waiting", include_in_schema=False)
    async def count_waiting() -> dict[str, int]:
        query = select(actions.c.account).where(waits())
        return Counter(
            row.account for row in await context.database.read(lambda tx: tx.rows(query))
        )

    @router.get("/accounts/{account}/runs/{run}/draft")
    async def get_draft(account: str, run: str) -> Draft:
        """The responder's part of a run. It is empty for a run that never reached it."""
        return await context.database.read(lambda tx: draft_of(tx, account, run))

    @router.get("/accounts/{account}/replies")
    async def get_replies(
        account: str, run: Annotated[list[str], Query(max_length=200)]
    ) -> dict[str, list[str]]:
        """The drafts of those of these runs that have one."""
        query = select(turns.c.id, turns.c.draft).where(
            turns.c.id.in_(run), turns.c.account == account, turns.c.draft.is_not(None)
        )
        return {row.id: row.draft for row in await context.database.read(lambda tx: tx.rows(query))}

    @router.get("/tools")
    async def list_tools() -> dict[str, list[str]]:
        """The names that a chat's `tools` can hold, and the tools behind each."""
        return {name: [tool.name for tool in tools] for name, tools in toolbox.sets.items()}

    @router.get("/accounts/{account}/actions")
    async def list_actions(
        account: str, paging: Paging, run: str | None = None, waiting: bool = False
    ) -> Page[Action]:
        """What tools wrote, and the risky calls that wait for the owner."""
        query = select(actions, actions.c.seq.label("number")).where(actions.c.account == account)
        if run:
            query = query.where(actions.c.run == run)
        if waiting:
            query = query.where(waits())
        return await context.database.read(lambda tx: paging.page(tx, query, Action))

    @router.post("/accounts/{account}/actions/{number}", status_code=204)
    async def decide_action(
        account: str, number: Annotated[int, Path(ge=1, lt=2**63)], word: Confirmation
    ) -> None:
        """Confirm or deny a risky call."""
        decide = partial(writes.decide, [account], number, confirm=word.confirm)
        if not await context.database.write(decide):
            raise NotFound(f"No action {number} is waiting. It may have expired, or been decided.")

    @router.get("/accounts/{account}/chats/{chat}/entries")
    async def list_entries(account: str, chat: str, paging: Paging) -> Page[Entry]:
        """The notes, to-dos and events that were made in a chat."""
        query = entries.of_chat(account, chat)
        return await context.database.read(lambda tx: paging.page(tx, query, Entry))

    @router.get("/accounts/{account}/chats/{chat}/calendar")
    async def get_calendar(account: str, chat: str) -> Feed:
        """The ICS feed of a chat's events."""
        return Feed(path=feed_path(context.settings, account, chat))

    @router.get("/coached")
    async def list_coached(paging: Paging) -> Page[CoachedChat]:
        """The chats, of any account, in which the coach has notes."""
        skip, limit = paging.after, paging.limit
        query = select(coachings).where(coachings.c.account.in_(list(context.settings.accounts)))
        query = query.order_by(coachings.c.account, coachings.c.chat)
        rows = await context.database.read(lambda tx: tx.rows(query.offset(skip).limit(limit + 1)))
        items = [CoachedChat(account=r.account, chat=r.chat, **r.state) for r in rows[:limit]]
        return Page(items=items, next=str(skip + limit) if rows[limit:] else None)

    @router.get("/accounts/{account}/chats/{chat}/coach")
    async def get_coaching(account: str, chat: str) -> Coaching:
        """The coach's notes on a chat: the goal, its steps, and whether coaching has stopped."""
        return await context.database.read(partial(coach.state_of, account, chat))

    @router.get("/accounts/{account}/chats/{chat}/reviews")
    async def list_reviews(account: str, chat: str, paging: Paging) -> Page[Review]:
        """The coach's evening reviews."""
        query = coach.reviews_of(account, chat)
        return await context.database.read(lambda tx: paging.page(tx, query, Review))

    @router.get("/accounts/{account}/diary")
    async def list_diaries(account: str, paging: Paging) -> Page[Diary]:
        """Each night's diary, with the messages that each item cites."""
        query = select(diaries).filter_by(account=account).where(diaries.c.people.is_not(None))
        return await context.database.read(lambda tx: paging.page(tx, query, Diary))
