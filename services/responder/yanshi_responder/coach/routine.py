"""Which turns are the coach's. Those that the clock opens are schedules of the judge's."""

from yanshi_contracts.judge.schedules import CancelSchedule, ListSchedules, MakeSchedule, Plan
from yanshi_contracts.judge.turns import Snapshot, TurnGranted
from yanshi_contracts.responder.coaching import EVENING, MORNING, ROUTINE_TAGS, WEEKLY
from yanshi_runtime.messaging.bus import Bus
from yanshi_runtime.settings.routines import Coach


def is_coached(snapshot: Snapshot) -> bool:
    if snapshot.task is not None:
        return snapshot.task.tag in ROUTINE_TAGS
    return has_a_coach(snapshot)


def has_a_coach(snapshot: Snapshot) -> bool:
    return bool(snapshot.persona and snapshot.persona.routine) and not snapshot.in_group


async def set_routine(bus: Bus, hours: Coach, turn: TurnGranted, *, running: bool) -> None:
    """Makes or cancels the coach's schedules in a chat. Doing so twice changes nothing."""
    account, chat = turn.account, turn.chat
    wanted = _plans(hours) if running else []
    waiting = (await bus.ask(ListSchedules(account=account, chat=chat), timeout_s=8)).items
    wanted_times = {(plan.tag, plan.cron) for plan in wanted}
    for each in waiting:
        if each.tag in ROUTINE_TAGS and (each.tag, each.cron) not in wanted_times:
            await bus.ask(CancelSchedule(account=account, chat=chat, id=each.id), timeout_s=8)
    kept_times = {(each.tag, each.cron) for each in waiting}
    people = dict.fromkeys((chat, *turn.answers), turn.opened_at)
    for plan in wanted:
        if (plan.tag, plan.cron) not in kept_times:
            key = f"{plan.tag}:{turn.run}"
            request = MakeSchedule(account=account, chat=chat, key=key, plan=plan, people=people)
            await bus.ask(request, timeout_s=8)


def _plans(hours: Coach) -> list[Plan]:
    """Returns the routine. The weekly report takes the place of Monday's morning message."""

    def plan(tag: str, cron: str, what: str, *, max_unanswered: int) -> Plan:
        return Plan(cron=cron, compose=what, if_late="skip", max_unanswered=max_unanswered, tag=tag)

    morning, evening = hours.morning_hour, hours.evening_hour
    return [
        plan(MORNING, f"0 {morning} * * 0,2-6", "The coach's morning message.", max_unanswered=3),
        plan(EVENING, f"0 {evening} * * *", "The coach's evening review.", max_unanswered=3),
        plan(WEEKLY, f"0 {morning} * * 1", "The coach's weekly report.", max_unanswered=1),
    ]
