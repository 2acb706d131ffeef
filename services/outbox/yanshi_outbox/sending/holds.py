"""Tells the other services until when the guards against a ban hold an unprompted turn."""

from datetime import datetime

from yanshi_contracts.outbox.sends import FindHolds, Holds
from yanshi_outbox.accounts.sessions import Sessions
from yanshi_outbox.sending import limits
from yanshi_runtime.service.context import ServiceContext
from yanshi_runtime.settings.accounts import Limits

_GUARDS = 4
"""That can follow one another: hours of both kinds may cover the whole day."""


def end_of_holds(allowed: Limits, logged_in_at: datetime | None, local: datetime) -> datetime:
    """The first time from `local` on at which an unprompted turn may go."""
    for _ in range(_GUARDS):
        wait = limits.wait_for_login(logged_in_at, local)
        wait = wait or limits.wait_for_hours(allowed, local, unprompted=True)
        if wait is None:
            break
        local = wait.until.astimezone(local.tzinfo)
    return local


async def find(context: ServiceContext, sessions: Sessions, asked: FindHolds) -> Holds:
    session = sessions[asked.account]
    state = await context.database.write(session.update_guards)
    login = state.logged_in_at
    # Only a clock that has stepped back is within the hours of a login that is old.
    if state.login_is_old and limits.wait_for_login(login, context.clock.now()):
        login = None
    times = (context.settings.local_time(asked.account, at) for at in asked.times)
    return Holds(ends=tuple(end_of_holds(session.account.limits, login, at) for at in times))
