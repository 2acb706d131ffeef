"""Lessons, and each chat's readiness."""

from fastapi import APIRouter

from yanshi_contracts.common.base import Id, Page
from yanshi_contracts.judge.likeness.lessons import Lesson
from yanshi_contracts.judge.likeness.readiness import Rating, Readiness, UnratedReply
from yanshi_judge.lessons import ratings, store
from yanshi_judge.readiness.reading import read_readiness
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import NotFound
from yanshi_runtime.http.routing import Paging
from yanshi_runtime.settings.root import Settings

A = "/accounts/{account}"


def add_routes(router: APIRouter, settings: Settings, clock: Clock, database: Database) -> None:
    @router.get(f"{A}/lessons")
    async def list_lessons(account: str, paging: Paging, chat: Id | None = None) -> Page[Lesson]:
        """What was heard, what the twin drafted, and what the owner did instead."""
        return await database.read(lambda tx: paging.page(tx, store.listing(account, chat), Lesson))

    @router.post(f"{A}/lessons")
    async def rate_reply(account: str, rating: Rating) -> Lesson:
        """Says whether a sent reply or a shadow draft is like the owner. Nothing is sent."""
        return await database.write(lambda tx: ratings.rate(tx, account, rating, clock.now()))

    @router.delete(f"{A}/lessons/{{id}}")
    async def delete_lesson(account: str, id: Id) -> Lesson:
        def write(tx: Tx) -> Lesson:
            if (found := store.find(tx, account, id)) is None:
                raise NotFound("judge.lessons.unknown")
            store.unlearn(tx, id)
            return store.shown(found)

        return await database.write(write)

    @router.get(f"{A}/unrated")
    async def list_unrated(account: str) -> Page[UnratedReply]:
        """Up to five recent replies and shadow drafts of which the owner has said nothing."""
        home = settings.owner_chat_of(account)
        own_chat = home[1] if home and home[0] == account else None
        found = await database.read(lambda tx: ratings.unrated(tx, account, own_chat, clock.now()))
        return Page(items=found)

    @router.get(f"{A}/readiness")
    async def list_readiness(account: str) -> Page[Readiness]:
        """Each chat in which the twin drafts, or lately did."""
        now = clock.now()
        found = await database.read(lambda tx: read_readiness(tx, settings, account, None, now))
        return Page(items=found)

    @router.get(f"{A}/chats/{{chat}}/readiness")
    async def get_readiness(account: str, chat: Id) -> Readiness:
        """How the twin has done here, week by week, and the mode that this advises."""
        now = clock.now()
        return (await database.read(lambda tx: read_readiness(tx, settings, account, chat, now)))[0]
