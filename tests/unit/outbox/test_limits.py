from datetime import UTC, datetime, timedelta

import pytest

from yanshi_outbox.sending.limits import (
    Attempt,
    has_had_its_share,
    wait_for_hours,
    wait_for_login,
    wait_for_minute,
)
from yanshi_runtime.settings.accounts import Limits

NOON = datetime(2027, 1, 2, 12, tzinfo=UTC)


def after(**duration):
    return NOON + timedelta(**duration)


@pytest.mark.parametrize(
    ("limits", "now", "unprompted", "until"),
    [
        (Limits(), after(hours=15), True, after(hours=18)),
        (Limits(), after(hours=15), False, None),
        (Limits(), after(hours=18), True, None),
        (Limits(silent_hours="23:00-07:30"), after(hours=11), False, after(hours=19.5)),
        (Limits(silent_hours="23:00-07:30"), after(hours=13), False, after(hours=19.5)),
        (Limits(silent_hours="23:00-07:30"), NOON, True, None),
    ],
)
def test_quiet_hours_hold_what_nobody_asked_for_and_silent_hours_all(
    limits, now, unprompted, until
):
    wait = wait_for_hours(limits, now, unprompted=unprompted)
    assert (wait and wait.until) == until


@pytest.mark.parametrize(
    ("recent", "chat", "free_at_s"),
    [
        ("ab", "a", None),
        ("aab", "a", 60),
        ("aab", "b", None),
        ("abc", "a", None),
        ("abac", "d", 61),
        ("aabbc", "c", 60),
    ],
)
def test_a_minutes_caps_on_sends_on_a_chat_and_on_chats(recent, chat, free_at_s):
    limits = Limits(per_minute=5, per_chat_minute=2, chats_per_minute=3)
    attempts = [Attempt(after(seconds=n), each) for n, each in enumerate(recent)]
    wait = wait_for_minute(limits, attempts, chat)
    assert (wait and wait.until) == (free_at_s and after(seconds=free_at_s))


def test_a_login_is_new_for_48_hours():
    assert wait_for_login(NOON, after(hours=47.9)).until == after(hours=48)
    assert wait_for_login(NOON, after(hours=48)) is None
    assert wait_for_login(None, NOON) is None


def test_chats_that_take_all_they_can_one_after_another_leave_sends_for_the_next():
    shares = []
    for _ in range(6):
        by_chat = 0
        while not has_had_its_share(500, sum(shares) + by_chat, by_chat):
            by_chat += 1
        shares.append(by_chat)
    assert shares == [167, 111, 74, 50, 33, 22]
