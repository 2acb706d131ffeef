"""Wiring for the outbox: the one file that knows which parts it runs on."""

from yanshi_contracts.alerts import OwnerAlerted
from yanshi_contracts.messages import SendEchoed
from yanshi_contracts.turns import TurnFinished
from yanshi_outbox import api, upkeep
from yanshi_outbox.drivers.gewe import GeweDriver
from yanshi_outbox.drivers.result import Driver
from yanshi_outbox.drivers.sandbox import SandboxDriver
from yanshi_outbox.sender import Sender
from yanshi_outbox.store import SendStore
from yanshi_outbox.tables import sends
from yanshi_runtime.http_client import http_client
from yanshi_runtime.node import Node, Wiring

MAX_SENDS_AT_ONCE = 500


def wire(node: Node) -> Wiring:
    accounts = node.settings.accounts
    client = http_client()
    drivers: dict[str, Driver] = {
        name: GeweDriver(name, account, client) if account.endpoint == "gewe" else SandboxDriver()
        for name, account in accounts.items()
    }
    jobs = node.jobs(sends, limit=MAX_SENDS_AT_ONCE)
    store = SendStore(node, jobs)
    sender = Sender(node, store, drivers)

    node.hold(client)
    node.consume(TurnFinished, store.accept)
    node.consume(OwnerAlerted, lambda tx, alerts: None)
    node.consume(SendEchoed, store.note_echoes)
    # A planned stop waits for every send in flight, so that it makes no `unknown`.
    longest_send_s = max(account.send_timeout_s for account in accounts.values())
    node.work(jobs, sender.deliver, sender.abandon, grace_s=longest_send_s + 5)
    return Wiring(
        routes=api.routes(node),
        standing=lambda tx: upkeep.standing(tx, node.clock.now()),
        erase=upkeep.erase,
    )
