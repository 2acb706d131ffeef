"""Wiring for the judge: the one file that knows which parts it runs on."""

from functools import partial
from typing import TYPE_CHECKING

from yanshi_contracts.common.model_calls import TokensSpent
from yanshi_contracts.ingest.messages import MessageArchived, MessageDescribed
from yanshi_contracts.judge.schedules import CancelSchedule, ListSchedules, MakeSchedule
from yanshi_contracts.judge.turns import MaySend, Permission, TurnFinished
from yanshi_contracts.outbox.sends import SendSettled
from yanshi_judge import erasure, gauges
from yanshi_judge.chats import usage_store
from yanshi_judge.commands.registry import Registry
from yanshi_judge.messages import descriptions
from yanshi_judge.messages.consumer import Hearing
from yanshi_judge.messages.urgent import Urgent
from yanshi_judge.notices.owner import Owner
from yanshi_judge.schedules.calendar import Calendars
from yanshi_judge.schedules.retries import Retries
from yanshi_judge.schedules.runner import Timer
from yanshi_judge.schedules.store import Timetable
from yanshi_judge.tables import runs
from yanshi_judge.turns import endings as turns
from yanshi_judge.turns import requests as errands
from yanshi_judge.turns.drafts import Drafts
from yanshi_judge.verdicts.guards import Guard
from yanshi_judge.verdicts.judge import Judge
from yanshi_judge.verdicts.record import Recorder
from yanshi_judge.verdicts.scripted import Scripted
from yanshi_judge.windows import clock_steps
from yanshi_judge.windows.scheduler import Floor
from yanshi_runtime.database.batcher import Batcher
from yanshi_runtime.models.client import ModelClient
from yanshi_runtime.service.context import Node, Wiring

if TYPE_CHECKING:
    from fastapi import APIRouter

MAX_TURNS_AT_ONCE = 1000


def wire(node: Node) -> Wiring:
    jobs = node.jobs(runs, limit=MAX_TURNS_AT_ONCE)
    floor = Floor(node, jobs, partial(clock_steps.rewind, node))
    owner = Owner(node, floor)
    drafts = Drafts(node, floor, owner)
    timetable, calendars = Timetable(node), Calendars(node.settings)
    retries = Retries(node, owner, timetable.alarm)
    endings = turns.Endings(node, floor, owner, drafts, retries)
    registry = Registry(node.settings.commands_dir)
    hearing = Hearing(node, floor, owner, timetable, registry, Urgent(node, owner))
    judge_model = ModelClient(node.settings, "judge", node.clock)
    judge = Judge(
        node,
        Recorder(node, jobs, floor, owner),
        Scripted(node, owner, drafts, timetable, calendars, registry, judge_model),
        owner,
        judge_model,
        ModelClient(node.settings, "summary", node.clock),
    )

    async def may_send(requests: list[MaySend]) -> list[Permission]:
        return await node.database.read(
            lambda tx: turns.permissions(tx, requests, node.clock.now())
        )

    node.hold(judge.judge_model)
    node.hold(judge.summary_model)
    node.consume(MessageArchived, hearing.hear)
    node.consume(MessageDescribed, partial(descriptions.note, floor))
    node.consume(TurnFinished, endings.finished, linger_s=0.2)
    node.consume(SendSettled, endings.settled)
    node.consume(TokensSpent, partial(usage_store.record, node.settings), linger_s=0.2)
    node.bus.answer(MaySend, Batcher(may_send).submit)
    node.bus.answer(MakeSchedule, timetable.serve)
    node.bus.answer(ListSchedules, timetable.serve)
    node.bus.answer(CancelSchedule, timetable.serve)
    errands.serve(node, floor, owner)
    node.background(floor.run)
    node.background(Timer(node, floor, timetable, calendars, retries).run)
    node.work(jobs, judge.decide, judge.abandon)

    def routes() -> "APIRouter":
        from yanshi_judge import api

        return api.routes(node, floor, timetable, drafts)

    return Wiring(
        routes=routes,
        standing=lambda tx: erasure.standing(tx, node.settings, node.clock.now()),
        privacy=erasure.Withdrawals(node, jobs, floor, timetable).privacy(),
        measure=lambda tx: gauges.measure(tx, node.settings, node.clock.now()),
        settle_restore=partial(floor.end_turns, guard=Guard.RESTORED, outcome="restored"),
    )
