"""Wiring for the judge: the one file that knows which parts it runs on."""

from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING

from yanshi_contracts.common.model_calls import TokensSpent
from yanshi_contracts.ingest.contacts import GroupNamed
from yanshi_contracts.ingest.messages import MessageArchived, MessageDescribed
from yanshi_contracts.judge.owner.inbox import ReserveNumber, SendOwnersWords
from yanshi_contracts.judge.owner.reading import ReadChats
from yanshi_contracts.judge.schedules import CancelSchedule, ListSchedules, MakeSchedule
from yanshi_contracts.judge.turns import MayDescribe, MaySend, TurnFinished
from yanshi_contracts.outbox.sends import SendSettled
from yanshi_contracts.responder.diary import DayRuns
from yanshi_contracts.responder.tools import ConfirmationWanted, LookUp, MessageRequested
from yanshi_judge import audit, erasure
from yanshi_judge.chats import store as chats
from yanshi_judge.chats import usage_store
from yanshi_judge.chats.editor import ChatEditor
from yanshi_judge.commands import CommandParts
from yanshi_judge.commands.registry import Registry
from yanshi_judge.emergencies.noticing import Emergencies
from yanshi_judge.inbox import gauges as inbox_gauges
from yanshi_judge.inbox import store as inbox
from yanshi_judge.inbox.answering import Answers
from yanshi_judge.inbox.opening import ItemOpener
from yanshi_judge.inbox.sending import OwnerSends
from yanshi_judge.inbox.showing import ItemViews
from yanshi_judge.lessons import metrics as lesson_metrics
from yanshi_judge.lessons.recorder import LessonRecorder
from yanshi_judge.lessons.redrafting import Redrafter
from yanshi_judge.messages.consumer import MessageConsumer
from yanshi_judge.messages.owner_lines import OwnerLines
from yanshi_judge.messages.urgent import UrgentLines
from yanshi_judge.notices import diary_store
from yanshi_judge.notices.coach_fallback import CoachFallback
from yanshi_judge.notices.notifier import OwnerNotifier
from yanshi_judge.notices.teller import InboxTeller
from yanshi_judge.participation.counts import ParticipationCounts
from yanshi_judge.reading.reader import Reader
from yanshi_judge.runs.recorder import RunRecorder
from yanshi_judge.runs.store import end_under_way
from yanshi_judge.schedules.arming import RoutineArmer
from yanshi_judge.schedules.calendar import Calendars
from yanshi_judge.schedules.firing import ScheduleFirer
from yanshi_judge.schedules.requests import ScheduleRequests
from yanshi_judge.schedules.retries import Retries
from yanshi_judge.schedules.runner import ScheduleRunner
from yanshi_judge.snapshots.recalling import Recaller
from yanshi_judge.style_notes.studying import StyleStudies
from yanshi_judge.tables import RunRow, runs
from yanshi_judge.turns.endings import TurnEndings
from yanshi_judge.turns.permissions import Permissions
from yanshi_judge.turns.requested import RequestedMessages
from yanshi_judge.verdicts.guards import Guard
from yanshi_judge.verdicts.judge import Judge
from yanshi_judge.verdicts.scripted import FixedTurns
from yanshi_judge.verdicts.unprompted import TaskTurns
from yanshi_judge.windows import gauges, rewind_store
from yanshi_judge.windows.scheduler import TurnScheduler
from yanshi_runtime.clock import Alarm
from yanshi_runtime.database.batcher import Batcher
from yanshi_runtime.database.jobs import Jobs
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.models.client import ModelClient
from yanshi_runtime.service.context import ServiceContext, Wiring

if TYPE_CHECKING:
    from fastapi import APIRouter

MAX_TURNS_AT_ONCE = 1000
_PARTICIPATION_WITHIN_S = 1


def wire(context: ServiceContext) -> Wiring:
    settings, clock, database = context.settings, context.clock, context.database
    journal, bus, withdraw = context.journal, context.bus, context.withdraw

    def restored_at() -> datetime:
        return context.restored_at

    jobs: Jobs[RunRow] = context.jobs(runs, limit=MAX_TURNS_AT_ONCE)
    rewind = partial(rewind_store.rewind, settings)
    scheduler = TurnScheduler(database, clock, jobs, restored_at, rewind)
    notifier = OwnerNotifier(settings, clock, journal, scheduler)
    inbox_alarm = Alarm(clock)
    opener = ItemOpener(settings, clock, inbox_alarm)
    emergencies = Emergencies(clock, restored_at, inbox_alarm, opener)
    lessons = LessonRecorder(settings, clock)
    owner_sends = OwnerSends(settings, clock, scheduler, opener, lessons)
    answers = Answers(settings, clock, database, restored_at, opener, owner_sends, lessons)
    item_views = ItemViews(settings, clock, bus, restored_at)
    reader = Reader(settings, clock, database, bus, item_views)
    teller = InboxTeller(
        settings,
        clock,
        database,
        inbox_alarm,
        scheduler,
        notifier,
        item_views,
        emergencies,
        owner_sends,
    )
    requested = RequestedMessages(restored_at, scheduler, notifier, opener)
    alarm, calendars = Alarm(clock), Calendars(settings)
    armer = RoutineArmer(settings, clock, alarm)
    retries = Retries(settings, clock, opener, alarm)
    firer = ScheduleFirer(settings, clock, restored_at, scheduler, armer, retries)
    schedule_runner = ScheduleRunner(
        settings, clock, database, bus, restored_at, alarm, armer, calendars, retries, firer
    )
    schedule_requests = ScheduleRequests(settings, clock, database, alarm)
    chat_editor = ChatEditor(settings, clock, journal, withdraw, armer.update)
    command_parts = CommandParts(
        settings, clock, bus, database, answers, item_views, chat_editor, calendars
    )
    coach_fallback = CoachFallback(settings, clock, journal, restored_at, notifier)
    endings = TurnEndings(
        settings,
        clock,
        restored_at,
        withdraw,
        scheduler,
        notifier,
        opener,
        owner_sends,
        teller,
        retries,
        coach_fallback,
        lessons,
    )
    registry = Registry(settings.commands_dir)
    urgent = UrgentLines(clock, journal, restored_at, opener, emergencies)
    messages = MessageConsumer(
        clock,
        restored_at,
        withdraw,
        scheduler,
        notifier,
        armer,
        registry,
        urgent,
        chat_editor,
        OwnerLines(settings, clock, lessons),
    )
    judge_model = ModelClient(settings, "judge", clock)
    summary_model = ModelClient(settings, "summary", clock)
    recaller = Recaller(bus, database)
    task_turns = TaskTurns(database, settings, clock, recaller, judge_model)
    fixed_turns = FixedTurns(database, command_parts, registry, task_turns)
    recorder = RunRecorder(settings, journal, jobs, scheduler, notifier)
    participation = ParticipationCounts(partial(bus.ask, timeout_s=_PARTICIPATION_WITHIN_S))
    judge = Judge(
        database,
        settings,
        clock,
        recorder,
        recaller,
        participation,
        fixed_turns,
        notifier,
        opener,
        emergencies,
        judge_model,
        summary_model,
    )
    redrafter = Redrafter(settings, clock, database, bus, recaller)
    style_studies = StyleStudies(settings, clock, database, opener, notifier, redrafter)
    permissions = Permissions(database, settings, clock)

    context.hold(judge_model)
    context.hold(summary_model)
    context.consume(MessageArchived, messages.hear, sync_later=True, gathers_floods=True)
    context.consume(MessageDescribed, messages.hear_descriptions)
    context.consume(GroupNamed, chats.name_groups)
    context.consume(TurnFinished, endings.finished, linger_s=0.2)
    context.consume(SendSettled, endings.settled)
    context.consume(TokensSpent, partial(usage_store.record, settings), linger_s=0.2)
    context.consume(MessageRequested, requested.say)
    context.consume(ConfirmationWanted, requested.ask_to_confirm)
    bus.answer(ReserveNumber, lambda asked: database.write(partial(inbox.reserve_number, asked)))
    bus.answer(
        SendOwnersWords, lambda asked: database.write(partial(owner_sends.send_for_api, asked))
    )
    bus.answer(MaySend, Batcher(permissions.may_send).submit)
    bus.answer(MayDescribe, permissions.may_describe)
    bus.answer(ReadChats, reader.read_for_chat)
    bus.answer(LookUp, recaller.look_up)
    bus.answer(DayRuns, lambda span: database.read(partial(diary_store.items_of, settings, span)))
    bus.answer(MakeSchedule, schedule_requests.answer)
    bus.answer(ListSchedules, schedule_requests.answer)
    bus.answer(CancelSchedule, schedule_requests.answer)
    context.background(scheduler.run)
    context.background(teller.run)
    context.background(schedule_runner.run)
    context.background(style_studies.run)
    context.work(jobs, judge.decide, judge.abandon)

    def routes() -> "APIRouter":
        from yanshi_judge import api

        return api.routes(
            context, scheduler, chat_editor, schedule_requests, item_views, answers, style_studies
        )

    def measure(tx: Tx) -> None:
        gauges.measure(tx, settings, clock.now())
        inbox_gauges.measure(tx, settings)
        lesson_metrics.start_counting(settings)

    return Wiring(
        routes=routes,
        backlog=lambda tx: audit.backlog(tx, settings, clock.now()),
        privacy=erasure.Withdrawals(
            settings, clock, journal, withdraw, jobs, chat_editor, participation
        ).privacy(),
        measure=measure,
        settle_restore=partial(end_under_way, jobs=jobs, guard=Guard.RESTORED, outcome="restored"),
    )
