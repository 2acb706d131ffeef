"""Wiring for the responder: the one file that knows which parts it runs on."""

from yanshi_contracts.turns import TurnGranted
from yanshi_responder import api
from yanshi_responder.composer import Composer
from yanshi_responder.replies import Responder
from yanshi_responder.store import TurnStore, standing
from yanshi_responder.tables import turns
from yanshi_runtime.model_client import ModelClient
from yanshi_runtime.node import Node, Wiring

MAX_TURNS_AT_ONCE = 1000


def wire(node: Node) -> Wiring:
    jobs = node.jobs(turns, limit=MAX_TURNS_AT_ONCE)
    store = TurnStore(node, jobs)
    model = ModelClient(node.settings, "reply", node.clock)
    responder = Responder(node, store, Composer(node.settings, model))

    node.hold(model)
    node.consume(TurnGranted, store.accept)
    node.work(jobs, responder.respond, responder.abandon)
    return Wiring(
        routes=api.routes(node), standing=standing, erase=store.erase, blank_old=store.blank_old
    )
