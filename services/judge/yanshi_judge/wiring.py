"""Wiring for the judge: the one file that knows which parts it runs on."""

from functools import partial

from yanshi_contracts.messages import MessageArchived
from yanshi_contracts.sends import SendSettled
from yanshi_contracts.turns import MaySend, Permission, TurnFinished
from yanshi_judge import api, turns, upkeep
from yanshi_judge.floor import Floor
from yanshi_judge.guards import Guard
from yanshi_judge.tables import runs
from yanshi_judge.verdicts import Judge
from yanshi_runtime.batcher import Batcher
from yanshi_runtime.model_client import ModelClient
from yanshi_runtime.node import Node, Wiring

MAX_TURNS_AT_ONCE = 1000


def wire(node: Node) -> Wiring:
    jobs = node.jobs(runs, limit=MAX_TURNS_AT_ONCE)
    floor = Floor(node, jobs)
    model = ModelClient(node.settings, "judge", node.clock)
    judge = Judge(node, jobs, floor, model)

    async def may_send(requests: list[MaySend]) -> list[Permission]:
        return await node.database.read(
            lambda tx: turns.permissions(tx, requests, node.clock.now())
        )

    node.hold(model)
    node.consume(MessageArchived, floor.hear)
    node.consume(TurnFinished, partial(turns.end_without_reply, floor), linger_s=0.05)
    node.consume(SendSettled, partial(turns.end_with_sends, floor))
    node.bus.answer(MaySend, Batcher(may_send).submit)
    node.background(floor.run)
    node.work(jobs, judge.decide, judge.abandon)
    return Wiring(
        routes=api.routes(node),
        standing=lambda tx: upkeep.standing(tx, node.clock.now()),
        erase=partial(upkeep.erase, floor),
        blank_old=upkeep.blank_old,
        settle_restore=partial(floor.end_turns, guard=Guard.RESTORED, outcome="restored"),
    )
