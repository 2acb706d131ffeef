"""The small decisions behind the pages."""

from datetime import date, datetime, timedelta, timezone

import pytest

from yanshi_console.auth.guard import Throttle
from yanshi_console.pages.coach.chart import chart
from yanshi_console.pages.schedules.timing import Repeat, cron_for, repeat_of
from yanshi_console.site.client import path
from yanshi_contracts.responder.coaching import Review

SUNDAY = datetime(2030, 1, 6, 7, 5, tzinfo=timezone(timedelta(hours=8)))


@pytest.mark.parametrize(
    ("repeat", "cron", "days"),
    [
        ("daily", "5 7 * * *", []),
        ("weekdays", "5 7 * * 1-5", [0, 1, 2, 3, 4]),
        ("weekly", "5 7 * * 0", [6]),
        ("monthly", "5 7 6 * *", [6]),
    ],
)
def test_a_repeat_becomes_a_cron_and_back(repeat, cron, days):
    assert cron_for(repeat, SUNDAY) == cron
    assert repeat_of(cron) == Repeat(repeat, "07:05", days)


def test_other_schedules_are_left_as_they_are():
    assert cron_for("once", SUNDAY) is None and repeat_of("*/5 7 * * 1,3") is None
    assert repeat_of("0 8 * * 0,2-6") == Repeat("weekly", "08:00", [1, 2, 3, 4, 5, 6])


def test_the_mood_chart_draws_no_line_across_a_missing_day():
    moods = {1: 5, 27: 1, 28: 2, 29: None, 30: 5}
    blank = {"today_done": "", "next_todo": "", "needs_human": False}
    reviews = [Review(day=date(2030, 1, day), mood=mood, **blank) for day, mood in moods.items()]

    low, middle, high = chart(reviews).points

    assert (low.follows, middle.follows, high.follows) == (None, low, None)
    assert low.x < middle.x < high.x and low.y > middle.y > high.y > 0


def test_an_id_stays_one_segment_of_an_address():
    assert path("people", "../a?b#c", "..") == "/people/..%2Fa%3Fb%23c/%2E%2E"


def test_the_throttle_lets_go_after_a_minute():
    throttle = Throttle()
    for _ in range(5):
        assert throttle.wait_s(SUNDAY) == 0
        throttle.fail(SUNDAY)

    assert throttle.wait_s(SUNDAY + timedelta(seconds=59)) > 0
    assert throttle.wait_s(SUNDAY + timedelta(seconds=61)) == 0
