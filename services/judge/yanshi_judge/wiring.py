"""Wiring for the judge: the one file that knows which parts it runs on."""

from functools import partial
from typing import TYPE_CHECKING

from yanshi_contracts.common.model_calls import TokensSpent
from yanshi_contracts.ingest.messages import MessageArchived, MessageDescribed
from yanshi_contracts.judge.schedules import CancelSchedule, ListSchedules, MakeSchedule
from yanshi_contracts.judge.turns import MaySend, Permission, TurnFinished
from yanshi_contracts.outbox.sends import SendSettled
from yanshi_judge import erasure
from yanshi_judge.chats import usage_store
from yanshi_judge.commands.registry import Registry
from yanshi_judge.messages import descriptions
from yanshi_judge.messages.consumer import MessageConsumer
from yanshi_judge.messages.urgent import Urgent
from yanshi_judge.notices.notifier import OwnerNotifier
from yanshi_judge.schedules.calendar import Calendars
from yanshi_judge.schedules.retries import Retries
from yanshi_judge.schedules.runner import ScheduleRunner
from yanshi_judge.schedules.store import ScheduleStore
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
    timetable, calendars = ScheduleStore(context), Calendars(context.settings)
    retries = Retries(context, owner, timetable.alarm)
    endings = turns.Endings(context, scheduler, owner, drafts, retries)
    registry = Registry(context.settings.commands_dir)
    hearing = MessageConsumer(
        context, scheduler, owner, timetable, registry, Urgent(context, owner)
    )
    judge_model = ModelClient(context.settings, "judge", context.clock)
    judge = Judge(
        context,
        Recorder(context, jobs, scheduler, owner),
        Scripted(context, owner, drafts, timetable, calendars, registry, judge_model),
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
    context.bus.answer(MakeSchedule, timetable.serve)
    context.bus.answer(ListSchedules, timetable.serve)
    context.bus.answer(CancelSchedule, timetable.serve)
    errands.serve(context, scheduler, owner)
    context.background(scheduler.run)
    context.background(ScheduleRunner(context, scheduler, timetable, calendars, retries).run)
    context.work(jobs, judge.decide, judge.abandon)

    def routes() -> "APIRouter":
        from yanshi_judge import api

        return api.routes(context, scheduler, timetable, drafts)

    return Wiring(
        routes=routes,
        standing=lambda tx: erasure.standing(tx, context.settings, context.clock.now()),
        privacy=erasure.Withdrawals(context, jobs, scheduler, timetable).privacy(),
        measure=lambda tx: gauges.measure(tx, context.settings, context.clock.now()),
        settle_restore=partial(scheduler.end_turns, guard=Guard.RESTORED, outcome="restored"),
    )
