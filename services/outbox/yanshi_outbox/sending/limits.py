"""What `pacing = "human"` allows, as pure decisions."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from yanshi_contracts.common.words import Phrase, phrase
from yanshi_runtime.settings.accounts import Limits

MINUTE = timedelta(minutes=1)
DAY = timedelta(days=1)
NEW_LOGIN = timedelta(hours=48)
STOP_FOR = timedelta(hours=12)
_ONE_REPLY = 3
"""The sends that any chat may have, for as long as the account has some left."""


class Wait(NamedTuple):
    until: datetime
    reason: Phrase


class Attempt(NamedTuple):
    at: datetime
    chat: str
    urgent: bool | None = None


def wait_for_hours(limits: Limits, local: datetime, *, unprompted: bool) -> Wait | None:
    if end := _end_of(limits.silent_hours, local):
        return Wait(end, phrase("outbox.sending.wait.silent_hours"))
    if unprompted and (end := _end_of(limits.quiet_hours, local)):
        return Wait(end, phrase("outbox.sending.wait.quiet_hours"))
    return None


def wait_for_login(logged_in_at: datetime | None, now: datetime) -> Wait | None:
    if logged_in_at is None or now >= logged_in_at + NEW_LOGIN:
        return None
    return Wait(logged_in_at + NEW_LOGIN, phrase("outbox.sending.wait.new_login"))


def wait_for_minute(limits: Limits, last_minute: Sequence[Attempt], chat: str) -> Wait | None:
    """Returns the wait that the caps on a minute ask for. `last_minute` is oldest first."""
    here = [each.at for each in last_minute if each.chat == chat]
    latest_by_chat = sorted({each.chat: each.at for each in last_minute}.values())
    counted = (
        ([each.at for each in last_minute], limits.per_minute),
        (here, limits.per_chat_minute),
        ([] if here else latest_by_chat, limits.chats_per_minute),
    )
    frees = [times[-cap] + MINUTE for times, cap in counted if len(times) >= cap]
    return Wait(max(frees), phrase("outbox.sending.wait.minute")) if frees else None


def has_had_its_share(per_day: int, by_account: int, by_chat: int) -> bool:
    """Whether a chat has had a third of the day's sends that the other chats have left it."""
    return by_chat >= _ONE_REPLY and 3 * by_chat >= per_day - (by_account - by_chat)


def _end_of(hours: str, local: datetime) -> datetime | None:
    """Returns when these hours end, or None if `local` is outside them."""
    if not hours:
        return None
    start, end = hours.split("-")
    now = f"{local:%H:%M}"
    if not (start <= now < end if start <= end else now >= start or now < end):
        return None
    ending = local.replace(hour=int(end[:2]), minute=int(end[3:]), second=0, microsecond=0)
    return ending if ending > local else ending + timedelta(days=1)
