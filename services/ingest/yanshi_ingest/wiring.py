"""Wiring for ingest: the one file that knows which parts it runs on."""

import asyncio
import contextlib
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING

from yanshi_contracts.ingest.contacts import NamesLearnt
from yanshi_contracts.ingest.lookups import CountTalk, FindChats
from yanshi_contracts.ingest.messages import MessageDescribed
from yanshi_contracts.judge.turns import TurnFinished
from yanshi_contracts.outbox.endpoints import AccountIdentified, FrameHeard
from yanshi_contracts.outbox.media import MediaStored
from yanshi_contracts.outbox.sends import SendSettled
from yanshi_ingest import erasure
from yanshi_ingest.archive import amendments, echoes, size_store
from yanshi_ingest.archive.groups import Groups
from yanshi_ingest.archive.store import Archive
from yanshi_ingest.browsing.tallies import Tallies
from yanshi_ingest.contacts import store as contacts
from yanshi_ingest.imports.announcer import Announcer
from yanshi_ingest.receiving import webhook
from yanshi_ingest.receiving.intake import Intake, wait_for_turns
from yanshi_ingest.receiving.logins import Logins
from yanshi_ingest.receiving.payloads import Reader, Reading
from yanshi_runtime.database.batcher import Batcher
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import Outage
from yanshi_runtime.service.context import ServiceContext, Wiring

if TYPE_CHECKING:
    from fastapi import APIRouter

_CALLBACK_WAITS_S = 2


def wire(context: ServiceContext) -> Wiring:
    archive, logins, curiosity = Archive(context), Logins(context), contacts.Curiosity(context)
    reader = Reader(context.settings, logins)
    intake = Intake(context, archive, logins, reader, curiosity)

    async def wait_for_turns_before_frames(frames: list[FrameHeard]) -> None:
        await wait_for_turns(context.bus, intake.read_frames(frames))

    async def store_callback(reading: Reading) -> None:
        # An endpoint does not wait long for its answer, and nothing may keep a callback off disk.
        with contextlib.suppress(Outage, TimeoutError):
            async with asyncio.timeout(_CALLBACK_WAITS_S):
                await wait_for_turns(context.bus, [reading])
        await batcher.submit(reading)

    async def store(readings: list[Reading]) -> list[None]:
        await context.database.write(lambda tx: intake.add(tx, readings))
        return [None] * len(readings)

    def heartbeat(tx: Tx) -> None:
        erasure.note_awake(tx, context.clock.now())
        size_store.fold_changes(tx)
        echoes.forget_overdue(tx, context.clock.now())

    context.hold(logins)
    context.consume(FrameHeard, intake.add_frames, before=wait_for_turns_before_frames)
    context.consume(TurnFinished, echoes.expect)
    context.consume(SendSettled, archive.add_sends, linger_s=0.05)
    context.consume(AccountIdentified, logins.note_identified)
    context.consume(NamesLearnt, contacts.learn)
    context.consume(MediaStored, amendments.add_media, linger_s=0.05)
    context.consume(
        MessageDescribed,
        partial(amendments.add_descriptions, context.journal, Groups(context.settings)),
        linger_s=0.05,
    )
    tallies = Tallies(context)
    context.bus.answer(CountTalk, tallies.count)
    context.bus.answer(FindChats, tallies.find)
    context.background(curiosity.run)
    context.every(timedelta(hours=1), lambda: context.database.write(logins.alert_of_silence))
    if context.database.has_replicas:
        context.every(erasure.HEARTBEAT, logins.refresh)
    context.every(erasure.HEARTBEAT, lambda: context.database.write(heartbeat))
    batcher = Batcher(store)
    hook = webhook.Webhook(context.settings, logins, reader, store_callback)
    announcer = Announcer(context)
    context.background(announcer.run)

    def routes() -> "APIRouter":
        from yanshi_ingest import api

        return api.routes(context, archive, intake, logins, announcer)

    return Wiring(
        routes=routes,
        open_routes={webhook.PREFIX: hook},
        standing=erasure.standing,
        privacy=erasure.PRIVACY,
    )
