"""Wiring for the responder: the one file that knows which parts it runs on."""

from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING

from yanshi_contracts.judge.turns import TurnGranted
from yanshi_contracts.responder.coaching import CrisisHeard
from yanshi_contracts.responder.tools import DecideAction
from yanshi_responder.coach.store import flag_crises
from yanshi_responder.erasure import Upkeep
from yanshi_responder.notebook import calendar_feed
from yanshi_responder.replies.composer import Composed, Composer
from yanshi_responder.replies.responder import Responder
from yanshi_responder.replies.store import TurnStore
from yanshi_responder.tables import actions, turns
from yanshi_responder.tools.loop import ToolLoop
from yanshi_responder.tools.toolbox import Toolbox
from yanshi_responder.tools.writes.actions import Actions
from yanshi_responder.tools.writes.confirmations import Confirmations
from yanshi_runtime.models.client import ModelClient
from yanshi_runtime.service.context import Node, Wiring

if TYPE_CHECKING:
    from fastapi import APIRouter

MAX_TURNS_AT_ONCE = 1000
MAX_ACTIONS_AT_ONCE = 20


def wire(node: Node) -> Wiring:
    jobs = node.jobs(turns, limit=MAX_TURNS_AT_ONCE, longest_wait=timedelta())
    waiting = node.jobs(actions, limit=MAX_ACTIONS_AT_ONCE)
    store, toolbox = TurnStore(node, jobs), Toolbox(node.settings)
    model = ModelClient(node.settings, "reply", node.clock)
    composer = Composer(node.settings, model)
    writes = Actions(node, toolbox, jobs, waiting)
    confirmations = Confirmations(node, waiting, writes, toolbox, composer)

    async def coach(turn: TurnGranted) -> Composed:
        from yanshi_responder.coach.session import Session  # Most never have a coach.

        return await Session(node, model, composer, turn).run()

    loop_for = partial(ToolLoop, node, model, toolbox, writes)
    responder = Responder(node, store, composer, loop_for, coach)
    upkeep = Upkeep(node, store, writes)

    node.hold(model)
    node.hold(toolbox)
    node.consume(TurnGranted, store.accept)
    node.consume(CrisisHeard, flag_crises)
    node.bus.answer(DecideAction, confirmations.decide)
    node.work(jobs, responder.respond, responder.abandon)
    node.work(waiting, confirmations.carry_on, confirmations.abandon)
    if node.settings.diary.enabled and node.settings.owner_chats():
        from yanshi_responder.diary.writer import Diarist

        node.background(Diarist(node).run)

    def routes() -> "APIRouter":
        from yanshi_responder import api

        return api.routes(node, writes, toolbox)

    return Wiring(
        routes=routes,
        open_routes={calendar_feed.PREFIX: partial(calendar_feed.serve, node)},
        standing=upkeep.standing,
        privacy=upkeep.privacy(),
        settle_restore=upkeep.settle_restore,
    )
