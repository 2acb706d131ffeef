"""When a schedule is due, and what being late means for it. No clock or database inside."""

import re
from datetime import UTC, datetime, timedelta

from yanshi_contracts.judge.schedules import Plan
from yanshi_runtime.errors import BadInput

ON_TIME = timedelta(minutes=2)
GIVE_UP_AFTER = {"skip": timedelta(minutes=30), "say": timedelta(days=1)}
_LONGEST_HOLD = timedelta(days=3)
"""A day of tries, and then the 48 hours after a login."""
_FIRST_RETRY_AFTER = timedelta(seconds=30)
_LONGEST_RETRY_AFTER = timedelta(minutes=30)
_LATE_IN_EVERY_MONTH = re.compile(r"(?P<time>\S+ \S+) (?P<day>29|30|31) \* \*")


def first_time(plan: Plan, now: datetime) -> datetime:
    """Checks a new plan, and returns when it is first due. `now` is local."""
    if (plan.at is None) == (plan.cron is None) or (plan.say is None) == (plan.compose is None):
        raise BadInput("judge.schedules.one_of_each")
    if plan.starts_at is not None and plan.cron is None:
        raise BadInput("judge.schedules.start_needs_cron")
    if plan.at is not None and plan.at < now - ON_TIME:
        raise BadInput("judge.schedules.past")
    return next_time(plan, now)


def next_time(plan: Plan, now: datetime) -> datetime:
    if plan.starts_at is not None and plan.starts_at > now:
        now = (plan.starts_at - timedelta(microseconds=1)).astimezone(now.tzinfo)
    due_at = plan.at or next_after(plan.cron or "", now)
    if due_at is None:
        raise BadInput("judge.schedules.never")
    return due_at


def next_after(cron: str, now: datetime) -> datetime | None:
    """Returns the cron's next time. `now` is in the zone that `cron` is meant in."""
    from cronsim import CronSim, CronSimError

    if len(cron.split()) != 5:
        raise BadInput("judge.schedules.five_fields")
    try:
        series = [CronSim(each, now) for each in _with_short_months(cron)]
    except CronSimError as error:
        raise BadInput("judge.schedules.bad_cron", error=error) from None
    # In an hour that the zone repeats, the next time by the wall clock may have passed.
    firsts = (next((at for at in map(_in_utc, each) if at > now), None) for each in series)
    return min(filter(None, firsts), default=None)


def latest(cron: str, missed: datetime, now: datetime) -> datetime:
    """Returns the latest missed occurrence: after an outage, no earlier one is of any use."""
    from cronsim import CronSim

    just_after = (_in_utc(now).replace(microsecond=0) + timedelta(seconds=1)).astimezone(now.tzinfo)
    series = (CronSim(each, just_after, reverse=True) for each in _with_short_months(cron))
    lasts = (_in_utc(next(each, missed)) for each in series)
    return max([missed, *(at for at in lasts if at <= now)])


def give_up_at(if_late: str, due: datetime, held_until: datetime) -> datetime:
    """Returns an occurrence's last chance. A reminder's day starts when its guard ends."""
    start = min(held_until, due + _LONGEST_HOLD) if if_late == "say" else due
    return start + GIVE_UP_AFTER[if_late]


def retry_after(failures: int) -> timedelta:
    """Returns how long an occurrence waits after this many tries that did not go out."""
    doubled: timedelta = _FIRST_RETRY_AFTER * 2 ** min(failures - 1, 10)
    return min(doubled, _LONGEST_RETRY_AFTER)


def is_within(hours: str, now: datetime) -> bool:
    """Returns whether `now` is in `hours`, which is such as `23:00-08:00`, or empty."""
    start, _, end = hours.partition("-")
    time = f"{now:%H:%M}"
    return start <= time < end if start <= end else time >= start or time < end


def apology(due: datetime, now: datetime) -> str:
    """Returns the words for being late, or none if on time. Both times are local."""
    if _in_utc(now) - _in_utc(due) <= ON_TIME:
        return ""
    day = "" if due.date() == now.date() else f"{due.month}月{due.day}日 "
    return f"（抱歉来晚了，这条本该在 {day}{due:%H:%M} 发）"


def _with_short_months(cron: str) -> list[str]:
    """Returns the plain crons that make this cron fall on the last day of a short month."""
    found = _LATE_IN_EVERY_MONTH.fullmatch(" ".join(cron.split()))
    if found is None:
        return [cron]
    return [cron, f"{found['time']} L {'*' if found['day'] == '31' else '2'} *"]


def _in_utc(at: datetime) -> datetime:
    # Python adds and compares the times of one zone by the wall clock, which can repeat.
    return at.astimezone(UTC)
