"""Whether an account can send: by its endpoint's word, and by what becomes of its sends."""

import asyncio
import contextlib
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime, timedelta
from functools import partial

from prometheus_client import Counter, Gauge

from yanshi_channels.driving.base import FAILURES, Driver, EndpointError, Unreachable, log_failure
from yanshi_channels.driving.login import Offline
from yanshi_channels.driving.result import AccountSignal, Result, Sent
from yanshi_contracts.common.words import Phrase, phrase
from yanshi_contracts.outbox.endpoints import EndpointSignalled, LoginKind, Signal
from yanshi_outbox.accounts.logins import Logins, StoredLogin
from yanshi_outbox.alerts.dispatcher import Alerts
from yanshi_outbox.sending.limits import STOP_FOR
from yanshi_runtime.clock import LONG_AGO, Alarm, Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.settings.root import Settings

MAX_REFUSALS = 3

_FIRST_CHECK_AFTER = timedelta(seconds=1)
_CHECK_EVERY = timedelta(minutes=1)
_CHECK_LASTS = timedelta(seconds=3)
_WARNING_LASTS = timedelta(minutes=10)
_CHECK_TIMEOUT_S = 10
_MAX_MISSED_CHECKS = 3
_WAYS_OFFLINE = {AccountSignal.OFFLINE: Offline.SEND, AccountSignal.LOGGED_OUT: Offline.LOGGED_OUT}

online = Gauge("yanshi_account_online", "1 unless the account is known to be offline.", ["account"])
endpoints = Gauge(
    "yanshi_account_endpoint", "Always 1, to name each account's endpoint.", ["account", "endpoint"]
)
owner_unreached = Gauge(
    "yanshi_owner_unreached", "1 while the last send to an owner's chat has failed.", ["account"]
)
connection_drops = Counter(
    "yanshi_connection_drops", "Sockets and long polls that failed.", ["account"]
)


class Health:
    """Marks accounts offline and back, stops one that looks restricted, and alerts the owner."""

    def __init__(
        self,
        *,
        settings: Settings,
        database: Database,
        clock: Clock,
        restored_at: Callable[[], datetime],
        logins: Logins,
        drivers: Mapping[str, Driver],
        alerts: Alerts,
    ) -> None:
        self._database = database
        self._clock = clock
        self._restored_at = restored_at
        self._logins = logins
        self._drivers = drivers
        self._alerts = alerts
        self._owner_chats = settings.owner_chats()
        self._missed = defaultdict[str, int](int)
        self._said_offline_at: dict[str, datetime] = {}
        for login in logins.values():
            online.labels(login.name).set_function(partial(_is_online, login))
            owner_unreached.labels(login.name).set_function(partial(_is_owner_unreached, login))
            endpoints.labels(login.name, login.account.endpoint).set(1)
            connection_drops.labels(login.name)

    async def blocking_reason(self, account: str) -> Phrase | None:
        """Returns why the account's sends wait. If the endpoint cannot say, a send finds out."""
        state = self._logins[account].state
        if state.offline in (None, Offline.LOGGED_OUT):
            return state.worded_problem
        since_no = self._clock.now() - self._said_offline_at.get(account, LONG_AGO)
        with contextlib.suppress(*FAILURES):
            if abs(since_no) < _CHECK_LASTS or await self.check(account) is False:
                return state.worded_problem
        return None

    async def check(self, account: str) -> bool | None:
        """Asks the endpoint whether the account is online, and records the answer."""
        login, driver = self._logins[account], self._drivers[account]
        try:
            async with asyncio.timeout(_CHECK_TIMEOUT_S):
                is_online = await driver.is_online()
        except TimeoutError:
            raise Unreachable("outbox.accounts.check_unanswered") from None
        if is_online is False:
            self._said_offline_at[account] = self._clock.now()
            await self.mark_offline(account, Offline.TOLD, phrase("outbox.accounts.said_offline"))
        elif is_online and login.state.offline is Offline.TOLD:
            # A check can say yes while every send fails, so it undoes only another check.
            await self._database.write(lambda tx: self.came_back(tx, account, Offline.TOLD))
        return is_online

    async def watch(self) -> None:
        alarm = Alarm(self._clock)
        await alarm.wait(at_most=_FIRST_CHECK_AFTER)
        while True:
            await asyncio.gather(*map(self._watch, self._logins.values()))
            await alarm.wait(at_most=_CHECK_EVERY)

    async def mark_offline(self, account: str, how: Offline, problem: Phrase) -> None:
        await self._database.write(lambda tx: self.went_offline(tx, account, how, problem))

    def went_offline(self, tx: Tx, account: str, how: Offline, problem: Phrase) -> None:
        login = self._logins[account]
        before = login.load(tx).offline
        if before is not Offline.LOGGED_OUT:
            login.change(tx, offline=how, problem=str(problem), problem_phrase=problem)
        # An account that was never logged in has not dropped.
        if before is None and login.has_login:
            cure = phrase("outbox.accounts.offline.log_in", account=account)
            if login.account.channel.login is LoginKind.OWN_PROGRAM:
                cure = phrase("outbox.accounts.offline.check_bridge")
            elif login.account.channel.login is LoginKind.PAIRING:
                cure = phrase("outbox.accounts.offline.check_bot")
            title = phrase("outbox.accounts.offline.title", account=account)
            body = phrase("outbox.accounts.offline.body", problem=problem, cure=cure)
            self._alerts.add_own(tx, account, "offline", title, body)

    def came_back(self, tx: Tx, account: str, *ways: Offline) -> None:
        login = self._logins[account]
        if login.load(tx).offline in (None, *(ways or Offline)):
            login.change(tx, offline=None, problem=None, problem_phrase=None)
            tx.after_commit(lambda: self._said_offline_at.update({account: LONG_AGO}))

    def note_result(self, tx: Tx, account: str, result: Result) -> None:
        login = self._logins[account]
        is_paced = login.account.pacing == "human"
        if isinstance(result, Sent):
            if is_paced or login.state.offline:
                login.change(tx, offline=None, problem=None, problem_phrase=None, refusals=0)
        elif result.signal in _WAYS_OFFLINE:
            self.went_offline(tx, account, _WAYS_OFFLINE[result.signal], result.reason)
        elif result.signal is not None and is_paced:
            refusals = login.change(tx, refusals=login.load(tx).refusals + 1).refusals
            if result.signal is AccountSignal.RISK or refusals >= MAX_REFUSALS:
                self._stop(tx, login)

    def note_owner_reached(self, tx: Tx, account: str, chat: str) -> None:
        if (account, chat) in self._owner_chats:
            self._logins[account].change(tx, owner_unreached=False)

    def note_undelivered(self, tx: Tx, account: str, chat: str, reason: Phrase) -> None:
        """Alert an owner whose chat takes no sends, once until a send gets through again."""
        if (account, chat) not in self._owner_chats or account not in self._logins:
            return
        state = self._logins[account].load(tx)
        # An account that is offline or stopped has had its own alert.
        if not (state.owner_unreached or state.offline or state.stopped_until):
            self._logins[account].change(tx, owner_unreached=True)
            title = phrase("outbox.accounts.owner_unreached.title", account=account)
            body = phrase("outbox.accounts.owner_unreached.body", reason=reason)
            self._alerts.add_own(tx, account, "owner_chat", title, body)

    def note_signals(self, tx: Tx, events: Sequence[EndpointSignalled]) -> None:
        now = self._clock.now()
        for event in events:
            login = self._logins.get(event.account)
            if login is None:
                continue
            logged_in_at = login.load(tx).logged_in_at or LONG_AGO
            if event.at <= logged_in_at <= now or event.at <= self._restored_at():
                continue
            if event.signal is Signal.OFFLINE:
                self.went_offline(
                    tx, event.account, Offline.TOLD, phrase("outbox.accounts.login_dropped")
                )
            elif event.signal is Signal.ONLINE:
                self.came_back(tx, event.account)
            elif login.account.pacing == "human" and now - event.at < _WARNING_LASTS:
                self._stop(tx, login)

    def _stop(self, tx: Tx, login: StoredLogin) -> None:
        now, name = self._clock.now(), login.name
        if login.update_guards(tx).stopped_until is None:
            login.change(tx, stopped_until=now + STOP_FOR, refusals=0)
            title = phrase("outbox.accounts.stopped.title", account=name)
            body = phrase("outbox.accounts.stopped.body", account=name)
            self._alerts.add_own(tx, name, "risk", title, body)

    async def _watch(self, login: StoredLogin) -> None:
        name = login.name
        if login.state.stopped_until or login.state.new_login_at:
            await self._database.write(login.update_guards)
        try:
            is_online = await self.check(name)
            self._missed[name] = 0
            if is_online is not False and login.state.self_name is None:
                await self._drivers[name].identify()
        except Unreachable as error:
            self._missed[name] += 1
            if self._missed[name] >= _MAX_MISSED_CHECKS:
                await self.mark_offline(name, Offline.TOLD, error.phrase)
        except FAILURES as error:
            if not isinstance(error, EndpointError):
                log_failure("check.failed", error, account=name)
            self._missed[name] = 0


def _is_online(login: StoredLogin) -> float:
    return login.state.offline is None


def _is_owner_unreached(login: StoredLogin) -> float:
    return login.state.owner_unreached
