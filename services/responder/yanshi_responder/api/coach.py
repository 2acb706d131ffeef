"""The coach's notes."""

from datetime import date
from functools import partial

from fastapi import APIRouter

from yanshi_contracts.common.base import Page
from yanshi_contracts.responder.coaching import CoachedChat, Coaching, Review
from yanshi_contracts.responder.reviews import ReviewBody
from yanshi_responder.coach import store as coach
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.errors import BadInput, NotFound
from yanshi_runtime.http.routing import Paging
from yanshi_runtime.settings.root import Settings

_FIRST_DAY = date(2000, 1, 1)


def add_routes(router: APIRouter, settings: Settings, database: Database, clock: Clock) -> None:
    @router.get("/coached")
    async def list_coached(paging: Paging) -> Page[CoachedChat]:
        """The chats, of any account, in which the coach has notes."""
        skip, limit = paging.after, paging.limit
        read = partial(coach.coached_chats, list(settings.accounts), skip, limit + 1)
        chats = await database.read(read)
        return Page(items=chats[:limit], next=str(skip + limit) if chats[limit:] else None)

    @router.get("/accounts/{account}/chats/{chat}/coach")
    async def get_coaching(account: str, chat: str) -> Coaching:
        """The coach's notes on a chat: the goal, its steps, and whether coaching has stopped."""
        return await database.read(partial(coach.state_of, account, chat))

    @router.get("/accounts/{account}/chats/{chat}/reviews")
    async def list_reviews(account: str, chat: str, paging: Paging) -> Page[Review]:
        """The coach's evening reviews."""
        query = coach.reviews_of(account, chat)
        return await database.read(lambda tx: paging.page(tx, query, Review))

    @router.put("/accounts/{account}/chats/{chat}/reviews/{day}")
    async def put_review(account: str, chat: str, day: date, body: ReviewBody) -> Review:
        """Adds the review of a day, or replaces it."""
        if not _FIRST_DAY <= day <= settings.local_time(account, clock.now()).date():
            raise BadInput("responder.api.day_not_past")
        review = Review(day=day, needs_human=False, **body.model_dump())
        if not await database.write(partial(coach.put_review, account, chat, review)):
            raise NotFound("responder.api.not_coached")
        return review
