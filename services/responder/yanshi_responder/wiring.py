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
from yanshi_runtime.service.context import ServiceContext, Wiring

if TYPE_CHECKING:
    from fastapi import APIRouter

MAX_TURNS_AT_ONCE = 1000
MAX_ACTIONS_AT_ONCE = 20


def wire(context: ServiceContext) -> Wiring:
    jobs = context.jobs(turns, limit=MAX_TURNS_AT_ONCE, longest_wait=timedelta())
    waiting = context.jobs(actions, limit=MAX_ACTIONS_AT_ONCE)
    store, toolbox = TurnStore(context, jobs), Toolbox(context.settings)
    model = ModelClient(context.settings, "reply", context.clock)
    composer = Composer(context.settings, model)
    writes = Actions(context, toolbox, jobs, waiting)
    confirmations = Confirmations(context, waiting, writes, toolbox, composer)

    async def coach(turn: TurnGranted) -> Composed:
        from yanshi_responder.coach.session import Session  # Most never have a coach.

        return await Session(context, model, composer, turn).run()

    loop_for = partial(ToolLoop, context, model, toolbox, writes)
    responder = Responder(context, store, composer, loop_for, coach)
    upkeep = Upkeep(context, store, writes)

    context.hold(model)
    context.hold(toolbox)
    context.consume(TurnGranted, store.accept)
    context.consume(CrisisHeard, flag_crises)
    context.bus.answer(DecideAction, confirmations.decide)
    context.work(jobs, responder.respond, responder.abandon)
    context.work(waiting, confirmations.carry_on, confirmations.abandon)
    if context.settings.diary.enabled and context.settings.owner_chats():
        from yanshi_responder.diary.writer import Diarist

        context.background(Diarist(context).run)

    def routes() -> "APIRouter":
        from yanshi_responder import api

        return api.routes(context, writes, toolbox)

    return Wiring(
        routes=routes,
        open_routes={calendar_feed.PREFIX: partial(calendar_feed.serve, context)},
        standing=upkeep.standing,
        privacy=upkeep.privacy(),
        settle_restore=upkeep.settle_restore,
    )
