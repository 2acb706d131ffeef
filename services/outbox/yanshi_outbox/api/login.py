"""The API behind `yanshi login` and `yanshi doctor`, so that only the outbox calls an endpoint."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

from fastapi import APIRouter

from yanshi_channels.driving.base import (
    FAILURES,
    Driver,
    EndpointError,
    Unreachable,
    failure_reason,
    log_failure,
)
from yanshi_contracts.common.words import phrase
from yanshi_contracts.outbox.endpoints import (
    AccountStatus,
    LoginCheck,
    LoginStart,
    LoginState,
    LoginStep,
)
from yanshi_outbox.accounts import store
from yanshi_outbox.accounts.health import Health
from yanshi_outbox.accounts.logins import Logins, StoredLogin
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import BadInput, Outage
from yanshi_runtime.http.routing import NO_CHANGE


def add_routes(
    router: APIRouter,
    database: Database,
    clock: Clock,
    logins: Logins,
    drivers: Mapping[str, Driver],
    health: Health,
) -> None:
    @asynccontextmanager
    async def calling(account: str) -> AsyncIterator[Driver]:
        await logins.refresh()
        try:
            yield drivers[account]
        except FAILURES as error:
            log_failure("call.failed", error, account=account)
            is_refusal = isinstance(error, EndpointError) and not isinstance(error, Unreachable)
            cause = phrase(
                "outbox.accounts.call_failed", account=account, reason=failure_reason(error)
            )
            raise (BadInput(cause) if is_refusal else Outage(cause)) from None

    @router.get("/statuses")
    async def statuses() -> dict[str, AccountStatus]:
        """Whether each account can send."""
        await logins.refresh()
        return {name: _status(clock, login, drivers[name]) for name, login in logins.items()}

    @router.get("/accounts/{account}/status")
    async def status(account: str, check: bool = False) -> AccountStatus:
        """Whether the account can send. With `check`, its endpoint is asked first."""
        async with calling(account):
            if check:
                await health.check(account)
        return _status(clock, logins[account], drivers[account])

    @router.post("/accounts/{account}/login")
    async def start_login(account: str, start: LoginStart) -> LoginStep:
        """Get a QR code. The device of the last login is used again."""
        async with calling(account) as driver:
            return await driver.start_login(again=start.again)

    @router.post("/accounts/{account}/login/check", openapi_extra=NO_CHANGE)
    async def check_login(account: str, check: LoginCheck) -> LoginStep:
        """How far the scan has come. Ask every few seconds: the phone waits for it."""

        def begin_anew(tx: Tx) -> None:
            logins[account].change(tx, logged_in_at=clock.now(), login_is_old=False)
            health.came_back(tx, account)
            store.reopen_socket(tx, account)

        async with calling(account) as driver:
            step = await driver.check_login(check.ticket, check.code)
        if step.state is LoginState.DONE:
            await database.write(begin_anew)
        return step

    @router.post("/accounts/{account}/callback")
    async def register_callback(account: str) -> AccountStatus:
        """Tell GeWe to post to `public_url`. It tries the address at once."""
        async with calling(account) as driver:
            await driver.register_callback()
        return _status(clock, logins[account], drivers[account])

    @router.post("/accounts/{account}/resume")
    async def resume(account: str) -> AccountStatus:
        """Let an account send again that was stopped on signs of risk control."""
        await logins[account].keep(stopped_until=None, refusals=0)
        return _status(clock, logins[account], drivers[account])


def _status(clock: Clock, login: StoredLogin, driver: Driver) -> AccountStatus:
    state, now, channel = login.state, clock.now(), login.account.channel
    return AccountStatus(
        endpoint=login.account.endpoint,
        login=channel.login,
        calls_back=channel.callbacks is not None,
        is_sandbox=channel.is_sandbox,
        has_login=login.has_login,
        online=state.offline is None,
        problem=state.problem,
        problem_phrase=state.worded_problem,
        advice=driver.advice(),
        self_id=login.self_id,
        self_name=state.self_name,
        logged_in_at=state.logged_in_at,
        stopped_until=state.stopped_until if (state.stopped_until or now) > now else None,
    )
