"""Wiring for the outbox: the one file that knows which parts it runs on."""

from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING

from yanshi_contracts.common.storage import ReportStorageFault
from yanshi_contracts.ingest.contacts import NamesWanted
from yanshi_contracts.ingest.messages import SendEchoed
from yanshi_contracts.judge.configured import ChatConfigured
from yanshi_contracts.judge.turns import TurnFinished
from yanshi_contracts.outbox.alerts import OwnerAlerted
from yanshi_contracts.outbox.endpoints import EndpointSignalled
from yanshi_contracts.outbox.media import MediaHeard
from yanshi_contracts.outbox.sends import FindHolds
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
from yanshi_runtime.service.context import Node, Wiring

if TYPE_CHECKING:
    from fastapi import APIRouter

MAX_SENDS_AT_ONCE = 500


def wire(node: Node) -> Wiring:
    # Some endpoints give a download as base64, inside their answer.
    max_bytes = MAX_ANSWER_BYTES + 2 * node.settings.media.max_bytes
    client = http_client(proxy_beyond_local_network, max_bytes=max_bytes)
    sessions, media = Sessions(node), open_media_store(node.settings)
    node.hold(client)
    node.hold(sessions)
    drivers = {name: driver_for(node, session, client) for name, session in sessions.items()}
    alerts = Alerts(node)
    health = Health(node, sessions, drivers, alerts)
    downloads, look_ups = Downloads(node, drivers, media), LookUps(node, drivers)
    jobs = node.jobs(sends, limit=MAX_SENDS_AT_ONCE, longest_wait=LONGEST_WAIT)
    store = SendStore(node, jobs, drivers)
    sender = Sender(node, store, drivers, health, Pacer(node, sessions, alerts), media)

    node.consume(TurnFinished, store.accept)
    node.consume(SendEchoed, store.note_echoes)
    node.consume(OwnerAlerted, alerts.add)
    node.consume(EndpointSignalled, health.note_signals)
    node.consume(ChatConfigured, chat_store.configure)
    node.consume(MediaHeard, downloads.accept, linger_s=0.05)
    node.consume(NamesWanted, look_ups.want)
    node.bus.answer(FindHolds, partial(holds.find, node, sessions))
    # A planned stop waits for every send in flight, so that it makes no `unknown`.
    longest_send_s = max(each.send_timeout_s for each in node.settings.accounts.values())
    node.work(jobs, sender.deliver, sender.abandon, grace_s=longest_send_s + 5)
    storage_alerts = StorageAlerts(node.settings, node.database, node.clock)
    node.bus.answer(ReportStorageFault, storage_alerts.note)
    node.background(storage_alerts.run)
    node.background(health.watch)
    node.background(look_ups.run)
    if node.database.has_replicas:
        node.every(timedelta(seconds=2), sessions.refresh)
    if any(driver.listens for driver in drivers.values()):
        from yanshi_outbox.accounts.sockets import Sockets

        Sockets(node, sessions, drivers, health)

    def routes() -> "APIRouter":
        from yanshi_outbox import api

        return api.routes(node, downloads, sessions, drivers, health)

    return Wiring(
        routes=routes,
        open_routes={links.PREFIX: partial(links.serve, node, media)},
        standing=lambda tx: erasure.standing(tx, node.clock.now()),
        privacy=Privacy(tables=erasure.TABLES, begin=downloads.erase),
        after_erase=downloads.remove_erased,
    )
