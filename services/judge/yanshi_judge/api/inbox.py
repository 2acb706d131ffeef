"""The inbox, and the drafts in it."""

from collections import Counter
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Path

from yanshi_contracts.common.base import Page
from yanshi_contracts.judge.owner.approvals import Decision, HeldDraft
from yanshi_contracts.judge.owner.inbox import Closing, InboxItem, ItemAnswer, ItemKind
from yanshi_judge.inbox import draft_store, store
from yanshi_judge.inbox.answering import Answers
from yanshi_judge.inbox.showing import ItemViews
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import BadInput, Conflict, NotFound
from yanshi_runtime.http.routing import Paging
from yanshi_runtime.messaging.bus import Bus

_Number = Annotated[int, Path(ge=1, lt=2**63)]


def add_routes(
    router: APIRouter, database: Database, bus: Bus, views: ItemViews, answers: Answers
) -> None:
    async def shown(numbers: list[int]) -> list[InboxItem]:
        names = await views.names(await database.read(lambda tx: store.numbered(tx, numbers)))
        return await database.read(
            lambda tx: [views.shown(tx, item, names) for item in store.numbered(tx, numbers)]
        )

    @router.get("/accounts/{account}/inbox")
    async def list_items(
        account: str,
        paging: Paging,
        state: Literal["open", "closed"] | None = None,
        kind: ItemKind | None = None,
        chat: str | None = None,
        closed_as: Closing | None = None,
    ) -> Page[InboxItem]:
        """What only the owner can settle, by number."""
        is_open = None if state is None else state == "open"
        query = store.listing(account, is_open=is_open, kind=kind, chat=chat, closed_as=closed_as)
        found = await database.read(lambda tx: paging.page(tx, query, lambda seq: seq))
        return Page(items=await shown(found.items), next=found.next)

    @router.get("/accounts/{account}/inbox/{id}")
    async def get_item(account: str, id: _Number) -> InboxItem:
        if await database.read(lambda tx: store.find(tx, [account], id)) is None:
            raise NotFound("judge.inbox.error.unknown", number=id)
        return (await shown([id]))[0]

    @router.post("/accounts/{account}/inbox/{id}")
    async def answer_item(account: str, id: _Number, answer: ItemAnswer) -> InboxItem:
        """Sends the owner's words to the item's chat, or decides or dismisses the item.

        An item closes once. One that is closed, or is no longer at `version`, is a 409.
        """
        step = await answers.prepare([account], id, answer, partial(bus.ask, timeout_s=10))
        await database.write(step)
        return (await shown([id]))[0]

    @router.get("/waiting", include_in_schema=False)
    async def count_waiting() -> dict[str, int]:
        waiting = Counter[str]()
        for (account, _), count in (await database.read(store.open_counts)).items():
            waiting[account] += count
        return waiting

    def draft(tx: Tx, number: int) -> HeldDraft:
        row = draft_store.find(tx, number)
        assert row is not None, "a draft's row is never deleted"
        return draft_store.shown(row, views.clock.now(), views.restored_at())

    @router.get("/accounts/{account}/drafts")
    async def list_drafts(
        account: str,
        paging: Paging,
        chat: str | None = None,
        run: str | None = None,
        sent_in: str | None = None,
        state: Literal["waiting"] | None = None,
    ) -> Page[HeldDraft]:
        """Drafts in `approve` mode, or only those that can still be sent."""
        query = draft_store.listing(
            account, chat, run, sent_in, waiting_at=views.clock.now() if state else None
        )
        return await database.read(lambda tx: paging.page(tx, query, lambda seq: draft(tx, seq)))

    @router.post("/accounts/{account}/drafts/{number}")
    async def decide_draft(account: str, number: _Number, decision: Decision) -> HeldDraft:
        """Sends a draft, the owner's own words in its place, or nothing. Once."""
        answer = ItemAnswer(dismiss=True)
        if decision.send:
            answer = ItemAnswer(text=decision.text, send=decision.text is None)

        def write(tx: Tx) -> HeldDraft:
            row = draft_store.find(tx, number)
            if row is None or row.account != account:
                raise NotFound("judge.inbox.error.no_draft", number=number)
            try:
                answers.answer([account], number, answer, tx)
            except (Conflict, NotFound) as refusal:
                # This call has always answered 400 for a draft that was decided.
                raise BadInput(refusal.phrase) from None
            return draft(tx, number)

        return await database.write(write)
