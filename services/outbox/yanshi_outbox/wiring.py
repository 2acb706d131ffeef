"""Wiring for the outbox: the one file that knows which parts it runs on."""

from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING

from yanshi_contracts.ingest.contacts import NamesWanted
from yanshi_contracts.ingest.messages import SendEchoed
from yanshi_contracts.judge.configured import ChatConfigured
from yanshi_contracts.judge.turns import TurnFinished
from yanshi_contracts.outbox.alerts import OwnerAlerted
from yanshi_contracts.outbox.endpoints import EndpointSignalled
from yanshi_contracts.outbox.media import MediaHeard
from yanshi_contracts.outbox.sends import FindHolds
from yanshi_contracts.outbox.storage import ReportStorageFault
from yanshi_outbox import erasure
from yanshi_outbox.accounts.drivers import driver_for
from yanshi_outbox.accounts.health import Health
from yanshi_outbox.accounts.look_ups import LookUps
from yanshi_outbox.accounts.sessions import Sessions
from yanshi_outbox.alerts.dispatcher import Alerts
from yanshi_outbox.alerts.storage import StorageAlerts
from yanshi_outbox.media import chat_store, links
from yanshi_outbox.media.downloads import Downloads
from yanshi_outbox.sending import holds
from yanshi_outbox.sending.pacing import Pacer
from yanshi_outbox.sending.sender import LONGEST_WAIT, Sender
from yanshi_outbox.sending.store import SendStore
from yanshi_outbox.tables import sends
from yanshi_runtime.erasure.eraser import Privacy
from yanshi_runtime.http.client import MAX_ANSWER_BYTES, http_client
from yanshi_runtime.http.proxies import proxy_beyond_local_network
from yanshi_runtime.media.store import open_media_store
from yanshi_runtime.service.context import ServiceContext, Wiring

if TYPE_CHECKING:
    from fastapi import APIRouter

MAX_SENDS_AT_ONCE = 500


def wire(context: ServiceContext) -> Wiring:
    # Some endpoints give a download as base64, inside their answer.
    max_bytes = MAX_ANSWER_BYTES + 2 * context.settings.media.max_bytes
    client = http_client(proxy_beyond_local_network, max_bytes=max_bytes)
    sessions, media = Sessions(context), open_media_store(context.settings)
    context.hold(client)
    context.hold(sessions)
    drivers = {name: driver_for(context, session, client) for name, session in sessions.items()}
    alerts = Alerts(context)
    health = Health(context, sessions, drivers, alerts)
    downloads, look_ups = Downloads(context, drivers, media), LookUps(context, drivers)
    jobs = context.jobs(sends, limit=MAX_SENDS_AT_ONCE, longest_wait=LONGEST_WAIT)
    store = SendStore(context, jobs, drivers)
    sender = Sender(context, store, drivers, health, Pacer(context, sessions, alerts), media)

    context.consume(TurnFinished, store.accept)
    context.consume(SendEchoed, store.note_echoes)
    context.consume(OwnerAlerted, alerts.add)
    context.consume(EndpointSignalled, health.note_signals)
    context.consume(ChatConfigured, chat_store.configure)
    context.consume(MediaHeard, downloads.accept, linger_s=0.05)
    context.consume(NamesWanted, look_ups.want)
    context.bus.answer(FindHolds, partial(holds.find, context, sessions))
    # A planned stop waits for every send in flight, so that it makes no `unknown`.
    longest_send_s = max(each.send_timeout_s for each in context.settings.accounts.values())
    context.work(jobs, sender.deliver, sender.abandon, grace_s=longest_send_s + 5)
    storage_alerts = StorageAlerts(context.settings, context.database, context.clock)
    context.bus.answer(ReportStorageFault, storage_alerts.note)
    context.background(storage_alerts.run)
    context.background(health.watch)
    context.background(look_ups.run)
    if context.database.has_replicas:
        context.every(timedelta(seconds=2), sessions.refresh)
    if any(driver.listens for driver in drivers.values()):
        from yanshi_outbox.accounts.sockets import Sockets

        Sockets(context, sessions, drivers, health)

    def routes() -> "APIRouter":
        from yanshi_outbox import api

        return api.routes(context, downloads, sessions, drivers, health)

    return Wiring(
        routes=routes,
        open_routes={links.PREFIX: partial(links.serve, context, media)},
        standing=lambda tx: erasure.standing(tx, context.clock.now()),
        privacy=Privacy(tables=erasure.TABLES, begin=downloads.erase),
        after_erase=downloads.remove_erased,
    )
