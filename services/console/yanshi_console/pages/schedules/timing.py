"""Between the common ways to repeat and their cron."""

import re
from datetime import datetime

REPEATS = ("once", "daily", "weekdays", "weekly", "monthly")

_DAYS = {"daily": "* * *", "weekdays": "* * 1-5", "weekly": "* * {}", "monthly": "{} * *"}


def cron_for(repeat: str, like: datetime) -> str | None:
    """At the time of day of `like`, and on its day of the week or month."""
    if repeat not in _DAYS:
        return None
    day = like.day if repeat == "monthly" else like.isoweekday() % 7
    return f"{like.minute} {like.hour} {_DAYS[repeat].format(day)}"


def in_words(cron: str) -> tuple[str, str, int] | None:
    """The repeat, the time and the day (Monday is 0), for a cron of one of the common shapes."""
    for repeat, days in _DAYS.items():
        shape = days.replace("*", r"\*").format(r"(\d+)")
        if found := re.fullmatch(rf"(\d+) (\d+) {shape}", cron):
            minute, hour, day, *_ = *map(int, found.groups()), 0
            return repeat, f"{hour:02}:{minute:02}", (day - 1) % 7 if repeat == "weekly" else day
    return None
