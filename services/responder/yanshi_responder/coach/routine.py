"""Which turns are the coach's. Those that the clock opens are schedules of the judge's."""

from yanshi_contracts.judge.schedules import CancelSchedule, ListSchedules, MakeSchedule, Plan
from yanshi_contracts.judge.turns import Snapshot, TurnGranted
from yanshi_contracts.responder.coaching import EVENING, MORNING, WEEKLY
from yanshi_runtime.service.context import ServiceContext


def is_coached(snapshot: Snapshot) -> bool:
    if snapshot.task is not None:
        return snapshot.task.tag in (MORNING, EVENING, WEEKLY)
    return has_a_coach(snapshot)


def has_a_coach(snapshot: Snapshot) -> bool:
    return bool(snapshot.persona and snapshot.persona.routine) and not snapshot.in_group


async def set_routine(context: ServiceContext, turn: TurnGranted, *, running: bool) -> None:
    """Doing it twice changes nothing."""
    account, chat, hours = turn.account, turn.chat, context.settings.coach
    # The report takes the place of Monday's morning message. The last is `max_unanswered`.
    plans = {
        MORNING: (f"0 {hours.morning_hour} * * 0,2-6", "The coach's morning message.", 3),
        EVENING: (f"0 {hours.evening_hour} * * *", "The coach's evening review.", 3),
        WEEKLY: (f"0 {hours.morning_hour} * * 1", "The coach's weekly report.", 1),
    }
    waiting = (await context.bus.ask(ListSchedules(account=account, chat=chat), timeout_s=8)).items
    for each in waiting:
        if each.tag in plans and not (running and each.cron == plans[each.tag][0]):
            await context.bus.ask(
                CancelSchedule(account=account, chat=chat, id=each.id), timeout_s=8
            )
    kept = {(each.tag, each.cron) for each in waiting}
    for tag, (cron, what, patience) in plans.items():
        if running and (tag, cron) not in kept:
            plan = Plan(cron=cron, compose=what, if_late="skip", max_unanswered=patience, tag=tag)
            people = dict.fromkeys((chat, *turn.answers), turn.opened_at)
            request = MakeSchedule(
                account=account, chat=chat, key=f"{tag}:{turn.run}", plan=plan, people=people
            )
            await context.bus.ask(request, timeout_s=8)
