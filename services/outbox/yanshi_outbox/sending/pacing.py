"""`pacing = "human"`: time to type each bubble, one send at a time, and the account's limits."""

import random
from datetime import datetime, timedelta

from sqlalchemy import delete, select

from yanshi_channels.driving.session import State
from yanshi_outbox.accounts.sessions import Sessions
from yanshi_outbox.alerts.dispatcher import Alerts
from yanshi_outbox.sending import limits, rate_slots
from yanshi_outbox.sending.limits import Attempt, Wait
from yanshi_outbox.sending.rate_slots import Lane
from yanshi_outbox.tables import attempts
from yanshi_runtime.database.transaction import AnyRow, Tx
from yanshi_runtime.service.context import ServiceContext

_TYPING_S_PER_CHAR = 0.15
_MAX_TYPING_S = 6
_ASK_AGAIN_AFTER = timedelta(seconds=2)
_OWNERS_HEAD_START = timedelta(seconds=0.5)
_DAY = timedelta(days=1)


def typing_time(text: str) -> timedelta:
    seconds = min(0.5 + _TYPING_S_PER_CHAR * len(text), _MAX_TYPING_S)
    return timedelta(seconds=seconds * random.uniform(0.8, 1.2))


class Pacer:
    def __init__(self, context: ServiceContext, sessions: Sessions, alerts: Alerts) -> None:
        self._context = context
        self._sessions = sessions
        self._alerts = alerts
        self._owner_chats = context.settings.owner_chats()

    def take_lane(self, tx: Tx, send: AnyRow) -> Wait | None:
        """None if this send now holds its account's lane."""
        now = self._context.clock.now()
        state = self._sessions[send.account].update_guards(tx)
        _move_attempts_into_the_past(tx, send.account, now)
        if wait := self._barred(tx, send, state, now) or self._crowded(tx, send, now):
            return wait
        rate_slots.close(
            tx, send.account, Lane.SENDS, now + self._longest_hold(send), holder=send.id
        )
        return None

    def _barred(self, tx: Tx, send: AnyRow, state: State, now: datetime) -> Wait | None:
        if state.stopped_until:
            return Wait(state.stopped_until, "the account was stopped on signs of risk control")
        if self._is_for_owner(send):
            return None
        allowed = self._sessions[send.account].account.limits
        local = self._context.settings.local_time(send.account, now)
        return (
            limits.wait_for_hours(allowed, local, unprompted=send.unprompted)
            or limits.wait_for_login(state.new_login_at if send.unprompted else None, now)
            or self._spent_for_the_day(tx, send, allowed.per_day, local)
        )

    def _spent_for_the_day(self, tx: Tx, send: AnyRow, cap: int, local: datetime) -> Wait | None:
        account, today = send.account, str(local.date())
        last_day = [
            each
            for each in _attempts_since(tx, account, local - _DAY)
            if (account, each.chat) not in self._owner_chats
        ]
        if len(last_day) >= cap:
            title = f"{account} 今天的发送额度用完了"
            body = f"24 小时内已发出 {cap} 条（limits.per_day）。"
            self._alerts.add_own(tx, account, "cap", title, body, occasion=today)
            return Wait(last_day[-cap].at + _DAY, "the account has reached its cap for the day")
        here = sum(each.chat == send.chat for each in last_day)
        if limits.has_had_its_share(cap, len(last_day), here):
            title = f"{account} 有一个聊天用完了它今天的发送份额"
            body = f"24 小时内已向 {send.chat} 发出 {here} 条，其余额度（limits.per_day）留给别人。"
            self._alerts.add_own(
                tx, account, "share", title, body, occasion=today, people=(send.chat,)
            )
            return Wait(last_day[0].at + _DAY, "the chat has had its share of the day's sends")
        return None

    def _crowded(self, tx: Tx, send: AnyRow, now: datetime) -> Wait | None:
        if until := self._lane_closed_until(tx, send, now):
            return Wait(until, "it waited for the account's pace")
        last_minute = _attempts_since(tx, send.account, now - limits.MINUTE)
        if self._is_for_owner(send):
            last_minute = [each for each in last_minute if each.chat == send.chat]
        allowed = self._sessions[send.account].account.limits
        return limits.wait_for_minute(allowed, last_minute, send.chat)

    def _lane_closed_until(self, tx: Tx, send: AnyRow, now: datetime) -> datetime | None:
        lane = rate_slots.look_at(tx, send.account, Lane.SENDS)
        if lane is None or lane.holder == send.id:
            return None
        # A lane that is closed for longer than it can be was closed before the clock stepped back.
        if not now < lane.free_at <= now + self._longest_hold(send) + _ASK_AGAIN_AFTER:
            return None
        if lane.holder is not None:
            return now + _ASK_AGAIN_AFTER
        opens_at = lane.free_at - _OWNERS_HEAD_START if self._is_for_owner(send) else lane.free_at
        return opens_at if opens_at > now else None

    def _longest_hold(self, send: AnyRow) -> timedelta:
        return timedelta(seconds=self._sessions[send.account].account.send_timeout_s + 5)

    def _is_for_owner(self, send: AnyRow) -> bool:
        return (send.account, send.chat) in self._owner_chats


def _attempts_since(tx: Tx, account: str, since: datetime) -> list[Attempt]:
    """The account's attempts, oldest first."""
    recent = select(attempts.c.at, attempts.c.chat).where(
        attempts.c.account == account, attempts.c.at > since
    )
    return [Attempt(*row) for row in tx.rows(recent.order_by(attempts.c.at))]


def _move_attempts_into_the_past(tx: Tx, account: str, now: datetime) -> None:
    """Redate attempts made before the clock stepped back, so that the newest was just now."""
    ahead = tx.rows(select(attempts).where(attempts.c.account == account, attempts.c.at > now))
    if ahead:
        step = max(row.at for row in ahead) - now
        tx.upsert(attempts, [dict(row._mapping) | {"at": row.at - step} for row in ahead])


def leave_lane(tx: Tx, send: AnyRow, now: datetime) -> None:
    lane = rate_slots.look_at(tx, send.account, Lane.SENDS)
    if lane is not None and lane.holder == send.id:
        rate_slots.close(tx, send.account, Lane.SENDS, now + rate_slots.gap(Lane.SENDS))


def count_attempt(tx: Tx, send: AnyRow, now: datetime) -> None:
    tx.execute(
        delete(attempts).where(attempts.c.account == send.account, attempts.c.at < now - _DAY)
    )
    tx.upsert(attempts, [{"send": send.id, "account": send.account, "chat": send.chat, "at": now}])


def forget_attempt(tx: Tx, send: AnyRow) -> None:
    tx.execute(delete(attempts).where(attempts.c.send == send.id))
