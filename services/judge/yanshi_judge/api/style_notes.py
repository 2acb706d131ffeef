"""Style notes, and the calls that ask a model about what the owner has taught."""

from fastapi import APIRouter

from yanshi_contracts.common.base import Id, Page
from yanshi_contracts.judge.likeness.lessons import StyleNote
from yanshi_contracts.judge.likeness.readiness import OtherDraft, Studied
from yanshi_judge.lessons import ratings
from yanshi_judge.style_notes import store
from yanshi_judge.style_notes.studying import StyleStudies
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import NotFound
from yanshi_runtime.http.routing import NO_CHANGE, Paging

A = "/accounts/{account}"


def add_routes(router: APIRouter, database: Database, studies: StyleStudies) -> None:
    @router.get(f"{A}/style-notes")
    async def list_notes(account: str, paging: Paging, chat: Id | None = None) -> Page[StyleNote]:
        """The rules of manner that the owner has accepted."""
        query = store.listing(account, chat)
        return await database.read(lambda tx: paging.page(tx, query, StyleNote))

    @router.delete(f"{A}/style-notes/{{id}}")
    async def delete_note(account: str, id: Id) -> StyleNote:
        def write(tx: Tx) -> StyleNote:
            if (note := store.find(tx, account, id)) is None:
                raise NotFound("judge.style_notes.error.unknown")
            store.unlearn(tx, id)
            return StyleNote(id=note.id, chat=note.chat, text=note.text, at=note.at)

        return await database.write(write)

    @router.post(f"{A}/chats/{{chat}}/style-study")
    async def study_chat(account: str, chat: Id) -> Studied:
        """Looks for a pattern in the chat's lessons now. A change waits in the inbox."""
        return await studies.study((account, chat))

    @router.post(f"{A}/unrated/{{run}}/other-draft", openapi_extra=NO_CHANGE)
    async def draft_again(account: str, run: Id) -> OtherDraft:
        """Another draft for the same moment, to choose between. It costs one model call."""
        turn = await database.read(lambda tx: ratings.rateable(tx, account, run))
        snapshot = await studies.redrafter.snapshot_of(turn.run)
        text = await studies.redrafter.draft(account, snapshot) if snapshot else None
        return OtherDraft(text=None if text == turn.draft else text)
