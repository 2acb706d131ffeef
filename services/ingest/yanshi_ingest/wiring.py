"""Wiring for ingest: the one file that knows which parts it runs on."""

from yanshi_contracts.sends import SendSettled
from yanshi_contracts.turns import TurnFinished
from yanshi_ingest import api, echoes, upkeep, webhook
from yanshi_ingest.archive import Archive, Callback
from yanshi_runtime.batcher import Batcher
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.node import Node, Wiring


def wire(node: Node) -> Wiring:
    archive = Archive(node)

    async def store(callbacks: list[Callback]) -> list[None]:
        await node.database.write(lambda tx: archive.add_callbacks(tx, callbacks))
        return [None] * len(callbacks)

    def heartbeat(tx: Tx) -> None:
        upkeep.note_awake(tx, node.clock.now())
        echoes.forget_overdue(tx, node.clock.now())

    node.consume(TurnFinished, echoes.expect)
    node.consume(SendSettled, archive.add_sends, linger_s=0.05)
    node.every(upkeep.HEARTBEAT, lambda: node.database.write(heartbeat))
    return Wiring(
        routes=api.routes(node, archive),
        open_routes={webhook.PREFIX: webhook.Webhook(node.settings, Batcher(store).submit)},
        standing=upkeep.standing,
        erase=upkeep.erase,
        blank_old=upkeep.blank_old,
    )
