"""Whether an account can send: by its endpoint's word, and by what becomes of its sends."""

import asyncio
import contextlib
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from functools import partial

from prometheus_client import Gauge

from yanshi_channels.driving.base import FAILURES, Driver, EndpointError, Unreachable, log_failure
from yanshi_channels.driving.result import Result, Sent, Sign
from yanshi_channels.driving.session import Offline
from yanshi_contracts.outbox.endpoints import EndpointSignalled, LoginKind, Signal
from yanshi_outbox.accounts.sessions import Session, Sessions
from yanshi_outbox.alerts.dispatcher import Alerts
from yanshi_outbox.sending.limits import STOP_FOR
from yanshi_runtime.clock import LONG_AGO, Alarm
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.service.context import ServiceContext

MAX_REFUSALS = 3

_FIRST_CHECK_AFTER = timedelta(seconds=1)
_CHECK_EVERY = timedelta(minutes=1)
_CHECK_LASTS = timedelta(seconds=3)
_WARNING_LASTS = timedelta(minutes=10)
_CHECK_TIMEOUT_S = 10
_MAX_MISSED_CHECKS = 3
_WAYS_OFFLINE = {Sign.OFFLINE: Offline.SEND, Sign.LOGGED_OUT: Offline.LOGGED_OUT}

online = Gauge("yanshi_account_online", "1 unless the account is known to be offline.", ["account"])


class Health:
    def __init__(
        self,
        context: ServiceContext,
        sessions: Sessions,
        drivers: Mapping[str, Driver],
        alerts: Alerts,
    ) -> None:
        self._context = context
        self._sessions = sessions
        self._drivers = drivers
        self._alerts = alerts
        self._owner_chats = context.settings.owner_chats()
        self._missed = Counter[str]()
        self._said_offline_at: dict[str, datetime] = {}
        for session in sessions.values():
            online.labels(session.name).set_function(partial(_is_online, session))

    async def holds(self, account: str) -> str | None:
        """Why this account's sends wait. If the endpoint cannot say, a send itself finds out."""
        state = self._sessions[account].state
        if state.offline in (None, Offline.LOGGED_OUT):
            return state.problem
        since_no = self._context.clock.now() - self._said_offline_at.get(account, LONG_AGO)
        with contextlib.suppress(*FAILURES):
            if abs(since_no) < _CHECK_LASTS or await self.check(account) is False:
                return state.problem
        return None

    async def check(self, account: str) -> bool | None:
        session, driver = self._sessions[account], self._drivers[account]
        try:
            async with asyncio.timeout(_CHECK_TIMEOUT_S):
                is_online = await driver.is_online()
        except TimeoutError:
            raise Unreachable("the endpoint did not answer its online check") from None
        if is_online is False:
            self._said_offline_at[account] = self._context.clock.now()
            await self.mark(account, Offline.TOLD, "the endpoint says that the account is offline")
        elif is_online and session.state.offline is Offline.TOLD:
            # A check can say yes while every send fails, so it undoes only another check.
            await self._context.database.write(lambda tx: self.came_back(tx, account, Offline.TOLD))
        return is_online

    async def watch(self) -> None:
        alarm = Alarm(self._context.clock)
        await alarm.wait(at_most=_FIRST_CHECK_AFTER)
        while True:
            await asyncio.gather(*map(self._watch, self._sessions.values()))
            await alarm.wait(at_most=_CHECK_EVERY)

    async def mark(self, account: str, how: Offline, problem: str) -> None:
        await self._context.database.write(lambda tx: self.went_offline(tx, account, how, problem))

    def went_offline(self, tx: Tx, account: str, how: Offline, problem: str) -> None:
        session = self._sessions[account]
        before = session.load(tx).offline
        if before is not Offline.LOGGED_OUT:
            session.change(tx, offline=how, problem=problem)
        # One that was never logged in has not dropped.
        if before is None and session.has_login:
            cure = f"请运行 yanshi login {account}。"
            if session.account.channel.login is LoginKind.OWN_PROGRAM:
                cure = "请检查桥接程序是否在运行、是否已登录，以及设置里的 base_url 和 token。"
            body = f"{problem}。回复会等到过期为止。{cure}"
            self._alerts.add_own(tx, account, "offline", f"{account} 掉线了", body)

    def came_back(self, tx: Tx, account: str, *ways: Offline) -> None:
        session = self._sessions[account]
        if session.load(tx).offline in (None, *(ways or Offline)):
            session.change(tx, offline=None, problem=None)
            tx.after_commit(lambda: self._said_offline_at.update({account: LONG_AGO}))

    def note_result(self, tx: Tx, account: str, result: Result) -> None:
        session = self._sessions[account]
        is_paced = session.account.pacing == "human"
        if isinstance(result, Sent):
            if is_paced or session.state.offline:
                session.change(tx, offline=None, problem=None, refusals=0)
        elif result.sign in _WAYS_OFFLINE:
            self.went_offline(tx, account, _WAYS_OFFLINE[result.sign], result.reason)
        elif result.sign is not None and is_paced:
            refusals = session.change(tx, refusals=session.load(tx).refusals + 1).refusals
            if result.sign is Sign.RISK or refusals >= MAX_REFUSALS:
                self._stop(tx, session)

    def note_owner_reached(self, tx: Tx, account: str, chat: str) -> None:
        if (account, chat) in self._owner_chats:
            self._sessions[account].change(tx, owner_unreached=False)

    def note_undelivered(self, tx: Tx, account: str, chat: str, reason: str) -> None:
        """Alert an owner whose chat takes no sends, once until a send gets through again."""
        if (account, chat) not in self._owner_chats or account not in self._sessions:
            return
        state = self._sessions[account].load(tx)
        # An account that is offline or stopped has had its own alert.
        if not (state.owner_unreached or state.offline or state.stopped_until):
            self._sessions[account].change(tx, owner_unreached=True)
            title = f"{account} 有给你的消息没发出去"
            body = f"{reason}。请在你和分身的聊天里随便发一句话，再到控制台看看错过了什么。"
            self._alerts.add_own(tx, account, "owner_chat", title, body)

    def note_signals(self, tx: Tx, events: Sequence[EndpointSignalled]) -> None:
        now = self._context.clock.now()
        for event in events:
            session = self._sessions.get(event.account)
            if session is None:
                continue
            logged_in_at = session.load(tx).logged_in_at or LONG_AGO
            if event.at <= logged_in_at <= now or event.at <= self._context.restored_at:
                continue
            if event.signal is Signal.OFFLINE:
                self.went_offline(tx, event.account, Offline.TOLD, "the login dropped")
            elif event.signal is Signal.ONLINE:
                self.came_back(tx, event.account)
            elif session.account.pacing == "human" and now - event.at < _WARNING_LASTS:
                self._stop(tx, session)

    def _stop(self, tx: Tx, session: Session) -> None:
        now, name = self._context.clock.now(), session.name
        if session.update_guards(tx).stopped_until is None:
            session.change(tx, stopped_until=now + STOP_FOR, refusals=0)
            body = f"有被风控的迹象。请先在手机上看看，没事再运行 yanshi login {name} --resume。"
            self._alerts.add_own(tx, name, "risk", f"{name} 已暂停发送 12 小时", body)

    async def _watch(self, session: Session) -> None:
        name = session.name
        if session.state.stopped_until or session.state.new_login_at:
            await self._context.database.write(session.update_guards)
        try:
            is_online = await self.check(name)
            self._missed[name] = 0
            if is_online is not False and session.state.self_name is None:
                await self._drivers[name].identify()
        except Unreachable as error:
            self._missed[name] += 1
            if self._missed[name] >= _MAX_MISSED_CHECKS:
                await self.mark(name, Offline.TOLD, str(error))
        except FAILURES as error:
            if not isinstance(error, EndpointError):
                log_failure("check.failed", error, account=name)
            self._missed[name] = 0


def _is_online(session: Session) -> float:
    return session.state.offline is None
