"""The API behind `yanshi login` and `yanshi doctor`, so that only the outbox calls an endpoint."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

from fastapi import APIRouter
from sqlalchemy import update

from yanshi_channels.driving.base import (
    FAILURES,
    Driver,
    EndpointError,
    Unreachable,
    log_failure,
    why,
)
from yanshi_contracts.outbox.endpoints import (
    AccountStatus,
    LoginCheck,
    LoginStart,
    LoginState,
    LoginStep,
)
from yanshi_outbox.accounts.health import Health
from yanshi_outbox.accounts.sessions import Session, Sessions
from yanshi_outbox.tables import sockets
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import BadInput, Outage
from yanshi_runtime.http.routing import NO_CHANGE
from yanshi_runtime.service.context import ServiceContext


def add_routes(
    router: APIRouter,
    context: ServiceContext,
    sessions: Sessions,
    drivers: Mapping[str, Driver],
    health: Health,
) -> None:
    @asynccontextmanager
    async def calling(account: str) -> AsyncIterator[Driver]:
        await sessions.refresh()
        try:
            yield drivers[account]
        except FAILURES as error:
            log_failure("call.failed", error, account=account)
            is_refusal = isinstance(error, EndpointError) and not isinstance(error, Unreachable)
            raise (BadInput if is_refusal else Outage)(f"{account}: {why(error)}.") from None

    @router.get("/statuses")
    async def statuses() -> dict[str, AccountStatus]:
        """Whether each account can send."""
        await sessions.refresh()
        return {name: _status(context, session) for name, session in sessions.items()}

    @router.get("/accounts/{account}/status")
    async def status(account: str, check: bool = False) -> AccountStatus:
        """Whether the account can send. With `check`, its endpoint is asked first."""
        async with calling(account):
            if check:
                await health.check(account)
        return _status(context, sessions[account])

    @router.post("/accounts/{account}/login")
    async def start_login(account: str, start: LoginStart) -> LoginStep:
        """Get a QR code. The device of the last login is used again."""
        async with calling(account) as driver:
            return await driver.start_login(again=start.again)

    @router.post("/accounts/{account}/login/check", openapi_extra=NO_CHANGE)
    async def check_login(account: str, check: LoginCheck) -> LoginStep:
        """How far the scan has come. Ask every few seconds: the phone waits for it."""

        def begin_anew(tx: Tx) -> None:
            sessions[account].change(tx, logged_in_at=context.clock.now(), login_is_old=False)
            health.came_back(tx, account)
            # Whoever holds the socket loses it, and it is opened again with the new login.
            anew = {"cursor": "", "fence": sockets.c.fence + 1, "lease_until_ms": 0}
            tx.execute(update(sockets).where(sockets.c.id == account).values(anew))

        async with calling(account) as driver:
            step = await driver.check_login(check.ticket, check.code)
        if step.state is LoginState.DONE:
            await context.database.write(begin_anew)
        return step

    @router.post("/accounts/{account}/callback")
    async def register_callback(account: str) -> AccountStatus:
        """Tell GeWe to post to `public_url`. It tries the address at once."""
        async with calling(account) as driver:
            await driver.register_callback()
        return _status(context, sessions[account])

    @router.post("/accounts/{account}/resume")
    async def resume(account: str) -> AccountStatus:
        """Let an account send again that was stopped on signs of risk control."""
        await sessions[account].keep(stopped_until=None, refusals=0)
        return _status(context, sessions[account])


def _status(context: ServiceContext, session: Session) -> AccountStatus:
    state, now, channel = session.state, context.clock.now(), session.account.channel
    return AccountStatus(
        endpoint=session.account.endpoint,
        login=channel.login,
        calls_back=channel.callbacks is not None,
        is_sandbox=channel.is_sandbox,
        has_login=session.has_login,
        online=state.offline is None,
        problem=state.problem,
        self_id=session.self_id,
        self_name=state.self_name,
        logged_in_at=state.logged_in_at,
        stopped_until=state.stopped_until if (state.stopped_until or now) > now else None,
    )
