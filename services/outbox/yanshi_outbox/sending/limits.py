"""What `pacing = "human"` allows, as pure decisions."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from yanshi_runtime.settings.accounts import Limits

MINUTE = timedelta(minutes=1)
NEW_LOGIN = timedelta(hours=48)
STOP_FOR = timedelta(hours=12)
_ONE_REPLY = 3
"""The sends that any chat may have, for as long as the account has some left."""


class Wait(NamedTuple):
    until: datetime
    reason: str


class Attempt(NamedTuple):
    at: datetime
    chat: str


def wait_for_hours(limits: Limits, local: datetime, *, unprompted: bool) -> Wait | None:
    if end := _end_of(limits.silent_hours, local):
        return Wait(end, "it fell in the account's silent hours")
    if unprompted and (end := _end_of(limits.quiet_hours, local)):
        return Wait(end, "nobody asked for it, and it fell in the account's quiet hours")
    return None


def wait_for_login(logged_in_at: datetime | None, now: datetime) -> Wait | None:
    if logged_in_at is None or now >= logged_in_at + NEW_LOGIN:
        return None
    return Wait(
        logged_in_at + NEW_LOGIN, "nobody asked for it, and the login is under 48 hours old"
    )


def wait_for_minute(limits: Limits, last_minute: Sequence[Attempt], chat: str) -> Wait | None:
    """`last_minute` is oldest first."""
    here = [each.at for each in last_minute if each.chat == chat]
    latest_by_chat = sorted({each.chat: each.at for each in last_minute}.values())
    counted = (
        ([each.at for each in last_minute], limits.per_minute),
        (here, limits.per_chat_minute),
        ([] if here else latest_by_chat, limits.chats_per_minute),
    )
    frees = [times[-cap] + MINUTE for times, cap in counted if len(times) >= cap]
    return Wait(max(frees), "it waited for the account's cap a minute") if frees else None


def has_had_its_share(per_day: int, by_account: int, by_chat: int) -> bool:
    """Whether a chat has had a third of the day's sends that the other chats have left it."""
    return by_chat >= _ONE_REPLY and 3 * by_chat >= per_day - (by_account - by_chat)


def _end_of(hours: str, local: datetime) -> datetime | None:
    """When these hours end, if it is within them now."""
    if not hours:
        return None
    start, end = hours.split("-")
    now = f"{local:%H:%M}"
    if not (start <= now < end if start <= end else now >= start or now < end):
        return None
    ending = local.replace(hour=int(end[:2]), minute=int(end[3:]), second=0, microsecond=0)
    return ending if ending > local else ending + timedelta(days=1)
