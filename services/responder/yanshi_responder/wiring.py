"""Wiring for the responder: the one file that knows which parts it runs on."""

from datetime import datetime, timedelta
from functools import partial
from typing import TYPE_CHECKING

from yanshi_contracts.judge.trials import TryReply
from yanshi_contracts.judge.turns import TurnGranted
from yanshi_contracts.responder.coaching import CrisisHeard
from yanshi_contracts.responder.tools import DecideAction
from yanshi_responder.audit import backlog_report
from yanshi_responder.coach.store import flag_crises
from yanshi_responder.erasure import privacy
from yanshi_responder.notebook import calendar_feed
from yanshi_responder.replies.composed import Composed
from yanshi_responder.replies.composer import Composer
from yanshi_responder.replies.nicknames import nicknames_of
from yanshi_responder.replies.responder import IsOutdated, Responder
from yanshi_responder.replies.store import TurnStore
from yanshi_responder.restore import settle_restore
from yanshi_responder.tables import actions, turns
from yanshi_responder.tools.built_in.sets import built_in_sets
from yanshi_responder.tools.loop import ToolLoop
from yanshi_responder.tools.toolbox import Toolbox
from yanshi_responder.tools.writes.actions import Actions
from yanshi_responder.tools.writes.confirmations import Confirmations
from yanshi_responder.tools.writes.store import ActionStore
from yanshi_responder.trials.one_reply import try_reply
from yanshi_runtime.models.client import ModelClient
from yanshi_runtime.service.context import ServiceContext, Wiring

if TYPE_CHECKING:
    from fastapi import APIRouter

MAX_TURNS_AT_ONCE = 1000
MAX_ACTIONS_AT_ONCE = 20


def wire(context: ServiceContext) -> Wiring:
    settings, clock, bus = context.settings, context.clock, context.bus
    database, journal = context.database, context.journal

    def restored_at() -> datetime:
        return context.restored_at

    turn_jobs = context.jobs(turns, limit=MAX_TURNS_AT_ONCE, longest_wait=timedelta())
    action_jobs = context.jobs(actions, limit=MAX_ACTIONS_AT_ONCE)
    turn_store = TurnStore(settings.accounts, clock, journal, turn_jobs)
    action_store = ActionStore(clock, action_jobs)
    toolbox = Toolbox(settings, clock, built_in_sets(settings, database, bus))
    model = ModelClient(settings, "reply", clock)
    check_model = ModelClient(settings, "check", clock)
    composer = Composer(settings, model, check_model, partial(nicknames_of, bus))
    writes = Actions(
        settings.tools, clock, database, journal, context.bus, action_store, turn_jobs, toolbox
    )
    confirmations = Confirmations(
        settings.owner_chats(), clock, database, journal, action_store, writes, toolbox, composer
    )

    async def coach(turn: TurnGranted, is_outdated: IsOutdated) -> Composed:
        from yanshi_responder.coach.turn import CoachTurn  # Most never have a coach.

        return await CoachTurn(
            settings.coach, database, bus, model, composer, turn, is_outdated
        ).run()

    tool_loop_for = partial(ToolLoop, settings.tools, clock, model, composer, toolbox, writes)
    responder = Responder(
        clock, database, restored_at, turn_store, action_store, tool_loop_for, coach
    )

    context.hold(model)
    context.hold(check_model)
    context.hold(toolbox)
    context.consume(TurnGranted, turn_store.accept, sync_later=True)
    context.consume(CrisisHeard, flag_crises)
    bus.answer(TryReply, lambda asked: try_reply(composer, asked.account, asked.snapshot))
    bus.answer(DecideAction, confirmations.decide)
    context.work(turn_jobs, responder.respond, responder.abandon)
    context.work(action_jobs, confirmations.settle, action_store.abandon)
    if settings.diary.enabled and settings.owner_chats():
        from yanshi_responder.diary.writer import DiaryWriter

        context.background(DiaryWriter(settings, clock, database, bus, journal, restored_at).run)

    def routes() -> "APIRouter":
        from yanshi_responder import api

        return api.routes(context, action_store, toolbox)

    feed = calendar_feed.CalendarFeed(settings, clock, database)
    return Wiring(
        routes=routes,
        open_routes={calendar_feed.PREFIX: feed.serve},
        backlog=partial(backlog_report, clock),
        privacy=privacy(turn_store, action_store),
        settle_restore=partial(settle_restore, action_store),
    )
