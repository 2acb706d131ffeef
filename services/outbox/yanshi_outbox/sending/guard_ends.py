"""Tells the other services until when the guards against a ban hold an unprompted turn."""

from datetime import datetime

from yanshi_contracts.outbox.sends import FindGuardEnds, GuardEnds
from yanshi_outbox.accounts.logins import Logins
from yanshi_outbox.sending import limits
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.settings.accounts import Limits
from yanshi_runtime.settings.root import Settings

_GUARDS = 4
"""How many guards can follow one another. Hours of both kinds may cover the whole day."""


def end_of_guards(allowed: Limits, logged_in_at: datetime | None, local: datetime) -> datetime:
    """Returns the first time from `local` on at which an unprompted turn may go."""
    for _ in range(_GUARDS):
        wait = limits.wait_for_login(logged_in_at, local)
        wait = wait or limits.wait_for_hours(allowed, local, unprompted=True)
        if wait is None:
            break
        local = wait.until.astimezone(local.tzinfo)
    return local


async def find(
    settings: Settings, database: Database, clock: Clock, logins: Logins, asked: FindGuardEnds
) -> GuardEnds:
    login = logins[asked.account]
    state = await database.write(login.update_guards)
    logged_in_at = state.logged_in_at
    # Only a clock that has stepped back is within the hours of a login that is old.
    if state.login_is_old and limits.wait_for_login(logged_in_at, clock.now()):
        logged_in_at = None
    times = (settings.local_time(asked.account, at) for at in asked.times)
    return GuardEnds(
        ends=tuple(end_of_guards(login.account.limits, logged_in_at, at) for at in times)
    )
