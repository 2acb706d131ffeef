"""Wiring for ingest: the one file that knows which parts it runs on."""

import asyncio
import contextlib
from collections.abc import Sequence
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING

from yanshi_contracts.common.base import Event
from yanshi_contracts.ingest.contacts import NamesLearnt
from yanshi_contracts.ingest.lines import FindLines
from yanshi_contracts.ingest.lookups import CountTalk, FindChats, FindMedia, FindNames, FindNickname
from yanshi_contracts.ingest.messages import MessageDescribed
from yanshi_contracts.ingest.participation import CountParticipation
from yanshi_contracts.judge.turns import TurnFinished
from yanshi_contracts.outbox.endpoints import AccountIdentified, FrameHeard
from yanshi_contracts.outbox.media import MediaStored
from yanshi_contracts.outbox.sends import SendSettled
from yanshi_ingest import audit, erasure
from yanshi_ingest.archive import amendment_store, echo_store, size_store
from yanshi_ingest.archive.erasure_leader import ErasureLeader
from yanshi_ingest.archive.group_store import Groups
from yanshi_ingest.archive.writer import Archive
from yanshi_ingest.browsing import line_store
from yanshi_ingest.browsing.tally_store import Tallies
from yanshi_ingest.contacts import store as contacts
from yanshi_ingest.contacts.learning import NameLearner
from yanshi_ingest.contacts.name_requests import NameRequests
from yanshi_ingest.imports.announcer import Announcer
from yanshi_ingest.participation.store import participation_in
from yanshi_ingest.receiving import webhook
from yanshi_ingest.receiving.intake import Intake, wait_for_turns
from yanshi_ingest.receiving.logins import Logins
from yanshi_ingest.receiving.payloads import DecodedPayload, PayloadDecoder
from yanshi_runtime.database.batcher import Batcher
from yanshi_runtime.database.tables import journal as journal_table
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import Outage
from yanshi_runtime.service.context import ServiceContext, Wiring

if TYPE_CHECKING:
    from fastapi import APIRouter

_CALLBACK_WAITS_S = 2
_HANDLED_WITHIN_S = 30


def wire(context: ServiceContext) -> Wiring:
    settings, database, clock = context.settings, context.database, context.clock
    journal = context.journal
    archive = Archive(settings, clock, journal)
    logins = Logins(settings, database, journal)
    name_requests = NameRequests(database, clock, journal)
    decoder = PayloadDecoder(settings, logins)
    intake = Intake(settings, clock, journal, archive, logins, decoder, name_requests)

    async def wait_until_handled(kinds: Sequence[type[Event]]) -> None:
        of_these_kinds = journal_table.c.subject.in_([kind.subject for kind in kinds])
        await context.handled(of_these_kinds, timeout_s=_HANDLED_WITHIN_S)

    def alert_of_silence(tx: Tx) -> None:
        logins.alert_of_silence(tx, clock.now(), context.restored_at)

    async def wait_for_turns_before_frames(frames: list[FrameHeard]) -> None:
        await wait_for_turns(context.bus, intake.read_frames(frames))

    async def store_callback(decoded: DecodedPayload) -> None:
        # An endpoint does not wait long for its answer, and nothing may keep a callback off disk.
        with contextlib.suppress(Outage, TimeoutError):
            async with asyncio.timeout(_CALLBACK_WAITS_S):
                await wait_for_turns(context.bus, [decoded])
        await batcher.submit(decoded)

    async def store(payloads: list[DecodedPayload]) -> list[None]:
        await database.write(lambda tx: intake.add(tx, payloads))
        return [None] * len(payloads)

    def heartbeat(tx: Tx) -> None:
        audit.note_awake(tx, clock.now())
        size_store.fold_changes(tx)
        echo_store.forget_overdue(tx, clock.now())

    context.hold(logins)
    context.consume(FrameHeard, intake.add_frames, before=wait_for_turns_before_frames)
    context.consume(TurnFinished, echo_store.expect)
    context.consume(SendSettled, archive.add_sends, linger_s=0.05)
    context.consume(AccountIdentified, logins.note_identified)
    context.consume(NamesLearnt, NameLearner(Groups(settings), journal).learn)
    context.consume(MediaStored, amendment_store.add_media, linger_s=0.05)
    context.consume(
        MessageDescribed,
        partial(amendment_store.add_descriptions, journal, Groups(settings)),
        linger_s=0.05,
    )
    tallies = Tallies(database, clock)
    context.bus.answer(CountTalk, tallies.count)
    context.bus.answer(FindChats, tallies.find)
    context.bus.answer(FindNames, lambda asked: database.read(partial(contacts.find, asked)))
    context.bus.answer(
        FindMedia, lambda asked: database.read(partial(amendment_store.find_media, asked))
    )
    context.bus.answer(
        CountParticipation, lambda asked: database.read(partial(participation_in, asked))
    )
    context.bus.answer(FindLines, lambda asked: database.read(partial(line_store.find, asked)))
    context.bus.answer(FindNickname, logins.nickname)
    context.background(name_requests.run)
    context.every(timedelta(hours=1), lambda: database.write(alert_of_silence))
    if database.has_replicas:
        context.every(audit.HEARTBEAT, logins.refresh)
    context.every(audit.HEARTBEAT, lambda: database.write(heartbeat))
    batcher = Batcher(store)
    hook = webhook.Webhook(settings, logins, decoder, store_callback)
    announcer = Announcer(settings, database, clock, journal, wait_until_handled)
    context.background(announcer.run)

    def routes() -> "APIRouter":
        from yanshi_ingest import api

        leader = ErasureLeader(
            database,
            clock,
            journal,
            context.withdraw,
            lambda people: context.eraser.sweep(people),
            wait_until_handled,
            settings,
        )
        return api.routes(context, archive, intake, logins, leader, announcer)

    return Wiring(
        routes=routes,
        open_routes={webhook.PREFIX: hook},
        backlog=audit.backlog_report,
        privacy=erasure.PRIVACY,
    )
