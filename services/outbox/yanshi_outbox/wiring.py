"""Wiring for the outbox: the one file that knows which parts it runs on."""

from collections.abc import Mapping
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING

from yanshi_channels.driving.base import Driver
from yanshi_contracts.ingest.contacts import NamesWanted
from yanshi_contracts.ingest.messages import SendEchoed
from yanshi_contracts.judge.configured import ChatConfigured
from yanshi_contracts.judge.turns import TurnFinished
from yanshi_contracts.outbox.alerts import OwnerAlerted
from yanshi_contracts.outbox.endpoints import EndpointSignalled
from yanshi_contracts.outbox.media import MediaHeard
from yanshi_contracts.outbox.sends import FindGuardEnds
from yanshi_contracts.outbox.storage import ReportStorageFault
from yanshi_outbox import audit, erasure, tables
from yanshi_outbox.accounts.drivers import clients_for, driver_for
from yanshi_outbox.accounts.health import Health
from yanshi_outbox.accounts.logins import Logins
from yanshi_outbox.accounts.look_ups import LookUps
from yanshi_outbox.accounts.store import JOURNALLED_FRAMES
from yanshi_outbox.alerts.dispatcher import TRY_EVERY, Alerts
from yanshi_outbox.alerts.storage import StorageAlerts
from yanshi_outbox.media import chat_store, links
from yanshi_outbox.media.describer import Describer
from yanshi_outbox.media.downloads import AT_ONCE, LONGEST_QUEUE, Downloads
from yanshi_outbox.sending import guard_ends
from yanshi_outbox.sending.pacing import Pacer
from yanshi_outbox.sending.sender import LONGEST_WAIT, Sender
from yanshi_outbox.sending.store import SendStore
from yanshi_outbox.sending.typing import TypingShower
from yanshi_runtime.database.base import LEASE
from yanshi_runtime.erasure.eraser import Privacy
from yanshi_runtime.media.store import MediaStore, open_media_store
from yanshi_runtime.models.client import ModelClient
from yanshi_runtime.service.context import ServiceContext, Wiring

if TYPE_CHECKING:
    from fastapi import APIRouter

MAX_SENDS_AT_ONCE = 500


def wire(context: ServiceContext) -> Wiring:
    settings, database, clock, journal = (
        context.settings,
        context.database,
        context.clock,
        context.journal,
    )
    clients = clients_for(settings)
    for client in set(clients.values()):
        context.hold(client)
    logins, media = Logins(settings, database, clock, journal), open_media_store(settings)
    context.hold(logins)
    drivers = {
        name: driver_for(login, settings, database, clock, clients[name])
        for name, login in logins.items()
    }
    alerts = _wire_alerts(context)
    health = Health(
        settings=settings,
        database=database,
        clock=clock,
        restored_at=lambda: context.restored_at,
        logins=logins,
        drivers=drivers,
        alerts=alerts,
    )
    downloads = _wire_downloads(context, drivers, media)
    look_ups = LookUps(database=database, clock=clock, journal=journal, drivers=drivers)
    pacer = Pacer(settings=settings, clock=clock, logins=logins, alerts=alerts)
    _wire_sending(context, drivers, health, pacer, media)
    _wire_sockets(context, logins, drivers, health)

    context.consume(EndpointSignalled, health.note_signals)
    context.consume(ChatConfigured, chat_store.configure)
    context.consume(NamesWanted, look_ups.want)
    context.bus.answer(FindGuardEnds, partial(guard_ends.find, settings, database, clock, logins))
    context.background(health.watch)
    context.background(look_ups.run)
    if context.database.has_replicas:
        context.every(timedelta(seconds=2), logins.refresh)

    def routes() -> "APIRouter":
        from yanshi_outbox import api

        return api.routes(context, downloads, logins, drivers, health, media)

    return Wiring(
        routes=routes,
        open_routes={links.PREFIX: partial(links.serve, settings, clock, media)},
        backlog=lambda tx: audit.backlog_report(tx, clock.now()),
        privacy=Privacy(tables=erasure.TABLES, begin=downloads.erase, finish=logins.erase),
        after_erase=downloads.remove_erased,
    )


def _wire_alerts(context: ServiceContext) -> Alerts:
    urls, jobs = context.settings.alert_urls, None
    if urls:
        jobs = context.jobs(tables.alerts, limit=2, longest_wait=TRY_EVERY, may_reopen=True)
    alerts = Alerts(
        urls=urls,
        database=context.database,
        clock=context.clock,
        restored_at=lambda: context.restored_at,
        jobs=jobs,
    )
    if jobs is not None:
        context.work(jobs, alerts.deliver, alerts.end, grace_s=10)
    context.consume(OwnerAlerted, alerts.add)
    storage_alerts = StorageAlerts(context.settings, context.database, context.clock)
    context.bus.answer(ReportStorageFault, storage_alerts.note)
    context.background(storage_alerts.run)
    return alerts


def _wire_downloads(
    context: ServiceContext, drivers: Mapping[str, Driver], media: MediaStore
) -> Downloads:
    settings, clock = context.settings, context.clock
    vision, speech = ModelClient(settings, "vision", clock), ModelClient(settings, "speech", clock)
    context.hold(vision)
    context.hold(speech)
    jobs = context.jobs(
        tables.downloads, limit=AT_ONCE, longest_wait=LONGEST_QUEUE, may_reopen=True
    )
    downloads = Downloads(
        max_bytes=settings.media.max_bytes,
        database=context.database,
        clock=clock,
        journal=context.journal,
        restored_at=lambda: context.restored_at,
        jobs=jobs,
        drivers=drivers,
        store=media,
        describer=Describer(
            settings=settings, clock=clock, bus=context.bus, vision=vision, speech=speech
        ),
    )
    context.work(jobs, downloads.work, downloads.abandon, grace_s=1)
    context.consume(MediaHeard, downloads.accept, linger_s=0.05)
    return downloads


def _wire_sending(
    context: ServiceContext,
    drivers: Mapping[str, Driver],
    health: Health,
    pacer: Pacer,
    media: MediaStore,
) -> None:
    jobs = context.jobs(tables.sends, limit=MAX_SENDS_AT_ONCE, longest_wait=LONGEST_WAIT)
    store = SendStore(
        settings=context.settings,
        clock=context.clock,
        journal=context.journal,
        restored_at=lambda: context.restored_at,
        jobs=jobs,
        drivers=drivers,
        show_typing=TypingShower(context.bus, drivers).start,
    )
    sender = Sender(
        database=context.database,
        clock=context.clock,
        bus=context.bus,
        restored_at=lambda: context.restored_at,
        store=store,
        drivers=drivers,
        health=health,
        pacer=pacer,
        media=media,
    )
    context.consume(TurnFinished, store.accept, sync_later=True)
    context.consume(SendEchoed, store.note_echoes)
    # A planned stop waits for every send in flight, so that it makes no `unknown`.
    longest_send_s = max(each.send_timeout_s for each in context.settings.accounts.values())
    context.work(jobs, sender.deliver, sender.abandon, grace_s=longest_send_s + 5)


def _wire_sockets(
    context: ServiceContext, logins: Logins, drivers: Mapping[str, Driver], health: Health
) -> None:
    listening = {name: driver for name, driver in drivers.items() if driver.listens}
    if not listening:
        return
    from yanshi_outbox.accounts.sockets import Sockets

    sockets = Sockets(
        database=context.database,
        clock=context.clock,
        journal=context.journal,
        jobs=context.jobs(tables.sockets, limit=len(listening), longest_wait=LEASE),
        logins=logins,
        drivers=listening,
        health=health,
        until_frames_stored=partial(context.handled, JOURNALLED_FRAMES, timeout_s=60),
    )
    # Not `context.work`: a send in flight at a stop may still need its socket.
    context.background(sockets.run)
    context.hold(sockets)
