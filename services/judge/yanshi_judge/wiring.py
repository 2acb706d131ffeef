"""Wiring for the judge: the one file that knows which parts it runs on."""

from functools import partial
from typing import TYPE_CHECKING

from yanshi_contracts.calls import TokensSpent
from yanshi_contracts.messages import MessageArchived, MessageDescribed
from yanshi_contracts.schedules import CancelSchedule, ListSchedules, MakeSchedule
from yanshi_contracts.sends import SendSettled
from yanshi_contracts.turns import MaySend, Permission, TurnFinished
from yanshi_judge import clock_steps, descriptions, errands, gauges, turns, upkeep, usage
from yanshi_judge.drafts import Drafts
from yanshi_judge.floor import Floor
from yanshi_judge.guards import Guard
from yanshi_judge.hearing import Hearing
from yanshi_judge.owner import Owner
from yanshi_judge.registry import Registry
from yanshi_judge.rulings import Recorder
from yanshi_judge.scripted import Scripted
from yanshi_judge.tables import runs
from yanshi_judge.timing.calendar import Calendars
from yanshi_judge.timing.retries import Retries
from yanshi_judge.timing.schedules import Timetable
from yanshi_judge.timing.timer import Timer
from yanshi_judge.urgent import Urgent
from yanshi_judge.verdicts import Judge
from yanshi_runtime.batcher import Batcher
from yanshi_runtime.model_client import ModelClient
from yanshi_runtime.node import Node, Wiring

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
    node.consume(TokensSpent, partial(usage.record, node.settings), linger_s=0.2)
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
        standing=lambda tx: upkeep.standing(tx, node.settings, node.clock.now()),
        privacy=upkeep.Withdrawals(node, jobs, floor, timetable).privacy(),
        measure=lambda tx: gauges.measure(tx, node.settings, node.clock.now()),
        settle_restore=partial(floor.end_turns, guard=Guard.RESTORED, outcome="restored"),
    )
