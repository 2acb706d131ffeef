"""Chat settings, pauses and introductions."""

from datetime import UTC, datetime, time
from typing import Annotated

from fastapi import APIRouter, Query

from yanshi_contracts.common.base import MAX_IDS, Id, Page
from yanshi_contracts.common.words import phrase, say
from yanshi_contracts.judge.chats import (
    ACCOUNT_DEFAULTS,
    ChatChange,
    ChatInForce,
    Introduction,
    Mode,
    Pause,
)
from yanshi_contracts.judge.listings import BulkChange, SetChat
from yanshi_contracts.judge.owner.approvals import Opened
from yanshi_contracts.judge.turns import Script, SendPolicy
from yanshi_contracts.outbox.sends import Bubble
from yanshi_judge.chats import store as chats
from yanshi_judge.chats.editor import ChatEditor
from yanshi_judge.chats.store import ChatKey
from yanshi_judge.chats.usage_store import day_of
from yanshi_judge.verdicts.guards import guard_against
from yanshi_judge.windows.queued import QueuedTurn
from yanshi_judge.windows.scheduler import TurnScheduler
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import Tombstones
from yanshi_runtime.errors import BadInput
from yanshi_runtime.http.routing import Paging
from yanshi_runtime.settings.root import Settings

_HEARD_BY_FRIENDS = (Mode.APPROVE, Mode.LIVE)


def add_routes(
    router: APIRouter,
    settings: Settings,
    clock: Clock,
    database: Database,
    scheduler: TurnScheduler,
    editor: ChatEditor,
) -> None:
    def in_force(tx: Tx, key: ChatKey) -> ChatInForce:
        chat = chats.state_of(tx, key, clock.now())
        found = ChatInForce(**vars(chat.settings), paused=chat.pause and str(chat.pause.reason))
        return found.model_copy(update={"mode": Mode.OFF}) if editor.has_no_mode(tx, key) else found

    def set_chats(tx: Tx, account: str, ids: list[str]) -> list[SetChat]:
        states = chats.states_of(tx, [(account, id) for id in ids], clock.now())
        own = chats.given_settings(tx, account, ids) if ids else {}
        erased = Tombstones.load(tx).erased_at
        return [
            SetChat(
                **vars(chat.settings),
                paused=chat.pause and str(chat.pause.reason),
                pause=chat.pause,
                chat=id,
                own=own.get(id, {}),
                blocked_and_erased=tuple(
                    p for p in chat.settings.blocked if (account, p) in erased
                ),
            )
            for (_, id), chat in states.items()
        ]

    @router.get("/accounts/{account}/settings")
    async def list_settings(
        account: str,
        paging: Paging,
        chat: Annotated[list[Id], Query(max_length=MAX_IDS, default_factory=list)],
        mode: Mode | None = None,
    ) -> Page[SetChat]:
        """The settings of these chats, or of each that has its own, or that has this `mode`."""

        def read(tx: Tx) -> Page[SetChat]:
            if chat:
                return Page(items=set_chats(tx, account, chat))
            given = chats.given_settings(tx, account)
            ids = [id for id, own in given.items() if mode is None or own.get("mode") == mode]
            end = paging.after + paging.limit
            items = set_chats(tx, account, ids[paging.after : end])
            return Page(items=items, next=str(end) if end < len(ids) else None)

        return await database.read(read)

    @router.put("/accounts/{account}/settings")
    async def put_settings(account: str, bulk: BulkChange) -> Page[SetChat]:
        """Makes one change to many chats: to all of them, or on an error to none."""

        def write(tx: Tx) -> Page[SetChat]:
            chats.lock_chats(tx, [(account, chat) for chat in bulk.chats])
            for chat in dict.fromkeys(bulk.chats):
                editor.change(tx, (account, chat), bulk.change)
            return Page(items=set_chats(tx, account, bulk.chats))

        return await database.write(write)

    @router.get("/accounts/{account}/chats/{chat}")
    async def get_chat(account: str, chat: Id) -> ChatInForce:
        return await database.read(lambda tx: in_force(tx, (account, chat)))

    @router.put("/accounts/{account}/chats/{chat}")
    async def put_chat(account: str, chat: Id, change: ChatChange) -> ChatInForce:
        """The chat `*` sets the account's defaults."""

        def write(tx: Tx) -> ChatInForce:
            before = in_force(tx, (account, chat))
            editor.change(tx, (account, chat), change)
            after = in_force(tx, (account, chat))
            goes_live = after.mode is Mode.LIVE and before.mode is not Mode.LIVE
            return (
                after.model_copy(update={"offer": say("en", "judge.chats.offer")})
                if goes_live
                else after
            )

        return await database.write(write)

    @router.delete("/accounts/{account}/chats/{chat}/pause")
    async def resume_chat(account: str, chat: Id) -> ChatInForce:
        """Ends the pause that 闭嘴, the owner's 暂停, or their own typing began."""
        await database.write(lambda tx: chats.resume(tx, (account, chat)))
        return await get_chat(account, chat)

    @router.post("/accounts/{account}/chats/{chat}/introduction")
    async def introduce(account: str, chat: Id, introduction: Introduction) -> Opened:
        """The twin tells a chat what it is. Asking twice in a day says it once."""

        def write(tx: Tx) -> Opened:
            now = clock.now()
            state = chats.state_of(tx, (account, chat), now)
            if chat == ACCOUNT_DEFAULTS or state.settings.mode not in _HEARD_BY_FRIENDS:
                raise BadInput("judge.chats.cannot_introduce")
            if guard := state.pause or guard_against(state.settings, addressed=True):
                raise BadInput(guard.reason)
            script = Script.because(
                phrase("judge.chats.introduction"),
                bubbles=(Bubble(text=introduction.text),),
                licence=SendPolicy.APPROVED,
            )
            today = datetime.combine(day_of(settings, account, now), time(), UTC)
            queued = QueuedTurn(script=script)
            return Opened(
                run=scheduler.enqueue_turn(
                    tx, (account, chat), queued, occasion="introduction", at=today
                )
            )

        return await database.write(write)

    @router.get("/pause")
    async def get_pause() -> Pause:
        everywhere = await database.read(lambda tx: in_force(tx, chats.EVERYWHERE))
        return Pause(paused=everywhere.paused is not None)

    @router.put("/pause")
    async def put_pause(switch: Pause) -> Pause:
        """The switch for every chat of every account. It also stops replies already drafted."""
        await database.write(lambda tx: chats.set_switch(tx, paused=switch.paused))
        return switch
