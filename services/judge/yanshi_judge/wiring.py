"""Wiring for the judge: the one file that knows which parts it runs on."""

from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING

from yanshi_contracts.common.model_calls import TokensSpent
from yanshi_contracts.ingest.messages import MessageArchived, MessageDescribed
from yanshi_contracts.judge.schedules import CancelSchedule, ListSchedules, MakeSchedule
from yanshi_contracts.judge.turns import MaySend, Permission, TurnFinished
from yanshi_contracts.outbox.sends import SendSettled
from yanshi_judge import erasure
from yanshi_judge.chats import usage_store
from yanshi_judge.chats.editor import ChatEditor
from yanshi_judge.commands import CommandParts
from yanshi_judge.commands.registry import Registry
from yanshi_judge.messages import descriptions
from yanshi_judge.messages.consumer import MessageConsumer
from yanshi_judge.messages.urgent import Urgent
from yanshi_judge.notices.notifier import OwnerNotifier
from yanshi_judge.schedules.arming import RoutineArmer
from yanshi_judge.schedules.calendar import Calendars
from yanshi_judge.schedules.firing import ScheduleFirer
from yanshi_judge.schedules.requests import ScheduleRequests
from yanshi_judge.schedules.retries import Retries
from yanshi_judge.schedules.runner import ScheduleRunner
from yanshi_judge.tables import runs
from yanshi_judge.turns import endings as turns
from yanshi_judge.turns import requests as errands
from yanshi_judge.turns.drafts import Drafts
from yanshi_judge.verdicts.guards import Guard
from yanshi_judge.verdicts.judge import Judge
from yanshi_judge.verdicts.record import Recorder
from yanshi_judge.verdicts.scripted import Scripted
from yanshi_judge.windows import clock_steps, gauges
from yanshi_judge.windows.scheduler import TurnScheduler
from yanshi_runtime.clock import Alarm
from yanshi_runtime.database.batcher import Batcher
from yanshi_runtime.models.client import ModelClient
from yanshi_runtime.service.context import ServiceContext, Wiring

if TYPE_CHECKING:
    from fastapi import APIRouter

MAX_TURNS_AT_ONCE = 1000


def wire(context: ServiceContext) -> Wiring:
    jobs = context.jobs(runs, limit=MAX_TURNS_AT_ONCE)
    scheduler = TurnScheduler(context, jobs, partial(clock_steps.rewind, context))
    owner = OwnerNotifier(context, scheduler)
    drafts = Drafts(context, scheduler, owner)
    settings, clock, database, bus = context.settings, context.clock, context.database, context.bus

    def restored_at() -> datetime:
        return context.restored_at

    alarm, calendars = Alarm(clock), Calendars(settings)
    armer = RoutineArmer(settings, clock, alarm)
    retries = Retries(settings, clock, owner, alarm)
    firer = ScheduleFirer(settings, clock, restored_at, scheduler, armer, retries)
    schedule_runner = ScheduleRunner(
        settings, clock, database, bus, restored_at, alarm, armer, calendars, retries, firer
    )
    schedule_requests = ScheduleRequests(settings, clock, database, alarm)
    chat_editor = ChatEditor(settings, clock, context.journal, context.withdraw, armer.update)
    command_parts = CommandParts(settings, clock, bus, drafts, chat_editor, calendars)
    endings = turns.Endings(context, scheduler, owner, drafts, retries)
    registry = Registry(context.settings.commands_dir)
    hearing = MessageConsumer(context, scheduler, owner, armer, registry, Urgent(context, owner))
    judge_model = ModelClient(context.settings, "judge", context.clock)
    judge = Judge(
        context,
        Recorder(context, jobs, scheduler, owner),
        Scripted(context, command_parts, registry, judge_model),
        owner,
        judge_model,
        ModelClient(context.settings, "summary", context.clock),
    )

    async def may_send(requests: list[MaySend]) -> list[Permission]:
        return await context.database.read(
            lambda tx: turns.permissions(tx, requests, context.clock.now())
        )

    context.hold(judge.judge_model)
    context.hold(judge.summary_model)
    context.consume(MessageArchived, hearing.hear)
    context.consume(MessageDescribed, partial(descriptions.note, scheduler))
    context.consume(TurnFinished, endings.finished, linger_s=0.2)
    context.consume(SendSettled, endings.settled)
    context.consume(TokensSpent, partial(usage_store.record, context.settings), linger_s=0.2)
    context.bus.answer(MaySend, Batcher(may_send).submit)
    context.bus.answer(MakeSchedule, schedule_requests.answer)
    context.bus.answer(ListSchedules, schedule_requests.answer)
    context.bus.answer(CancelSchedule, schedule_requests.answer)
    errands.serve(context, scheduler, owner)
    context.background(scheduler.run)
    context.background(schedule_runner.run)
    context.work(jobs, judge.decide, judge.abandon)

    def routes() -> "APIRouter":
        from yanshi_judge import api

        return api.routes(context, scheduler, chat_editor, schedule_requests, drafts)

    return Wiring(
        routes=routes,
        standing=lambda tx: erasure.standing(tx, context.settings, context.clock.now()),
        privacy=erasure.Withdrawals(context, jobs, scheduler, chat_editor).privacy(),
        measure=lambda tx: gauges.measure(tx, context.settings, context.clock.now()),
        settle_restore=partial(scheduler.end_turns, guard=Guard.RESTORED, outcome="restored"),
    )
