"""The reading across chats, which is all that the read token opens."""

from typing import Annotated

from fastapi import APIRouter, Query

from yanshi_contracts.judge.owner.reading import Reading, ReadingQuery, View
from yanshi_judge.reading.reader import Reader
from yanshi_runtime.settings.root import Settings


def add_routes(router: APIRouter, settings: Settings, reader: Reader) -> None:
    @router.get("/reading/{view}")
    async def read_chats(view: View, query: Annotated[ReadingQuery, Query()]) -> Reading:
        """Text for a model, from every account's chats that are on. The read token suffices."""
        return await reader.read(list(settings.accounts), view, query)
