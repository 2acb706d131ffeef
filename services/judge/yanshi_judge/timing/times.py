"""When a schedule is due, and what being late means for it. No clock or database inside."""

from datetime import UTC, datetime, timedelta

from yanshi_runtime.errors import BadInput

ON_TIME = timedelta(minutes=2)
GIVE_UP_AFTER = {"skip": timedelta(minutes=30), "say": timedelta(days=1)}


def next_after(cron: str, now: datetime) -> datetime | None:
    """`now` is in the zone that `cron` is meant in."""
    from cronsim import CronSim, CronSimError

    if len(cron.split()) != 5:
        raise BadInput("cron takes five fields: minute, hour, day, month and weekday.")
    try:
        found = next(CronSim(cron, now), None)
    except CronSimError as error:
        raise BadInput(f"cron cannot be read: {error}.") from None
    return found and found.astimezone(UTC)


def latest(cron: str, missed: datetime, now: datetime) -> datetime:
    """After an outage, only the latest of the occurrences that were missed is of any use."""
    from cronsim import CronSim

    just_after = now.replace(microsecond=0) + timedelta(seconds=1)
    found = next(CronSim(cron, just_after, reverse=True), missed).astimezone(UTC)
    return found if missed < found <= now else missed


def is_within(hours: str, now: datetime) -> bool:
    """`hours` is such as `23:00-08:00`, or empty."""
    start, _, end = hours.partition("-")
    time = f"{now:%H:%M}"
    return start <= time < end if start <= end else time >= start or time < end


def apology(due: datetime, now: datetime) -> str:
    """Empty for what is on time. Both are local."""
    if now - due <= ON_TIME:
        return ""
    day = "" if due.date() == now.date() else f"{due.month}月{due.day}日 "
    return f"（抱歉来晚了，这条本该在 {day}{due:%H:%M} 发）"
