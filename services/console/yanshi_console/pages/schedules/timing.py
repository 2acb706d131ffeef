"""Between the common ways to repeat and their cron."""

import re
from dataclasses import dataclass
from datetime import datetime

REPEATS = ("once", "daily", "weekdays", "weekly", "monthly")

_LISTED = r"\*|[0-9]{1,2}(?:[,-][0-9]{1,2}){0,30}"
_PLAIN = re.compile(rf"([0-9]{{1,2}}) ([0-9]{{1,2}}) ({_LISTED}) \* ({_LISTED})")
_DAYS = {"daily": "* * *", "weekdays": "* * 1-5", "weekly": "* * {}", "monthly": "{} * *"}


def cron_for(repeat: str, like: datetime) -> str | None:
    """Returns the cron for the time of day of `like`, and for its day of the week or month."""
    if repeat not in _DAYS:
        return None
    day = like.day if repeat == "monthly" else like.isoweekday() % 7
    return f"{like.minute} {like.hour} {_DAYS[repeat].format(day)}"


@dataclass(frozen=True)
class Repeat:
    kind: str
    """One of `REPEATS`."""
    time: str
    days: list[int]
    """The days of the month, or of the week with Monday as 0."""


def repeat_of(cron: str) -> Repeat | None:
    """Returns what a cron means, if it comes at one time of day on plainly listed days."""
    if not (found := _PLAIN.fullmatch(cron)):
        return None
    minute, hour, of_month, of_week = found.groups()
    time = f"{int(hour):02}:{int(minute):02}"
    if of_week == "*":
        return (
            Repeat("daily", time, [])
            if of_month == "*"
            else Repeat("monthly", time, _days(of_month))
        )
    if of_month != "*":
        return None
    days = sorted({(day - 1) % 7 for day in _days(of_week)})
    return Repeat("weekdays" if days == [0, 1, 2, 3, 4] else "weekly", time, days)


def _days(listed: str) -> list[int]:
    spans = (part.split("-") for part in listed.split(","))
    return [day for span in spans for day in range(int(span[0]), int(span[-1]) + 1)]
