from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from yanshi_judge.schedules import times

NEW_YORK = ZoneInfo("America/New_York")


def utc(*parts):
    return datetime(*parts, tzinfo=UTC)


@pytest.mark.parametrize("cron", ["30 1 * * *", "30 2 * * *", "*/10 * * * *", "0,45 1-3 * * *"])
@pytest.mark.parametrize("night", [utc(2027, 3, 14, 5), utc(2027, 11, 7, 4)])
def test_the_next_time_is_ahead_and_the_latest_behind_while_the_zone_changes(cron, night):
    for minutes in range(0, 300, 5):
        now = (night + timedelta(minutes=minutes)).astimezone(NEW_YORK)
        assert times.latest(cron, night, now) <= now < times.next_after(cron, now)


def test_a_daily_time_in_the_repeated_hour_comes_once():
    second_time_round = utc(2027, 11, 7, 6, 10).astimezone(NEW_YORK)
    assert times.next_after("30 1 * * *", second_time_round) == utc(2027, 11, 8, 6, 30)


@pytest.mark.parametrize(
    ("day", "year", "days"),
    [
        (29, 2027, [29, 28, 29, 29]),
        (29, 2028, [29, 29, 29, 29]),
        (30, 2028, [30, 29, 30, 30]),
        (31, 2027, [31, 28, 31, 30]),
    ],
)
def test_a_monthly_one_falls_on_the_last_day_of_a_short_month(day, year, days):
    cron, start = f"0 9 {day} * *", utc(year, 1, 1)
    at = start
    for month, expected in enumerate(days, start=1):
        at = times.next_after(cron, at)
        assert at == utc(year, month, expected, 9)
        assert times.latest(cron, start, at + timedelta(hours=1)) == at
