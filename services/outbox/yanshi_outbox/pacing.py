"""`pacing = "human"`: time to type each bubble, one send at a time, and the account's limits."""

import random
from datetime import datetime, timedelta

from sqlalchemy import delete, select

from yanshi_outbox import lanes, limits
from yanshi_outbox.alerts import Alerts
from yanshi_outbox.lanes import Lane
from yanshi_outbox.limits import Attempt, Wait
from yanshi_outbox.sessions import Sessions
from yanshi_outbox.tables import attempts
from yanshi_runtime.database.transaction import AnyRow, Tx
from yanshi_runtime.node import Node

_TYPING_S_PER_CHAR = 0.15
_MAX_TYPING_S = 6
_ASK_AGAIN_AFTER = timedelta(seconds=2)
_DAY = timedelta(days=1)


def typing_time(text: str) -> timedelta:
    seconds = min(0.5 + _TYPING_S_PER_CHAR * len(text), _MAX_TYPING_S)
    return timedelta(seconds=seconds * random.uniform(0.8, 1.2))


class Pacer:
    def __init__(self, node: Node, sessions: Sessions, alerts: Alerts) -> None:
        self._node = node
        self._sessions = sessions
        self._alerts = alerts
        self._owner_chats = node.settings.owner_chats()

    def take_lane(self, tx: Tx, send: AnyRow) -> Wait | None:
        """None if this send now holds its account's lane."""
        now = self._node.clock.now()
        if wait := self._barred(tx, send, now) or self._crowded(tx, send, now):
            return wait
        hold_for = timedelta(seconds=self._sessions[send.account].account.send_timeout_s + 5)
        lanes.close(tx, send.account, Lane.SENDS, now + hold_for, holder=send.id)
        return None

    def _barred(self, tx: Tx, send: AnyRow, now: datetime) -> Wait | None:
        session = self._sessions[send.account]
        state, account = session.load(tx), session.account
        if state.stopped_until and now < state.stopped_until:
            return Wait(state.stopped_until, "the account was stopped on signs of risk control")
        if (send.account, send.chat) in self._owner_chats:
            return None
        local = self._node.settings.local_time(send.account, now)
        return (
            limits.wait_for_hours(account.limits, local, unprompted=send.unprompted)
            or limits.wait_for_login(state.logged_in_at if send.unprompted else None, now)
            or self._spent_for_the_day(tx, send.account, account.limits.per_day, local)
        )

    def _spent_for_the_day(self, tx: Tx, account: str, cap: int, local: datetime) -> Wait | None:
        times = select(attempts.c.at).where(
            attempts.c.account == account, attempts.c.at > local - _DAY
        )
        oldest = tx.scalar(times.order_by(attempts.c.at.desc()).offset(cap - 1).limit(1))
        if oldest is None:
            return None
        title, body = (
            f"{account} 今天的发送额度用完了",
            f"24 小时内已发出 {cap} 条（limits.per_day）。",
        )
        self._alerts.add_own(tx, account, "cap", title, body, occasion=str(local.date()))
        return Wait(oldest + _DAY, "the account has reached its cap for the day")

    def _crowded(self, tx: Tx, send: AnyRow, now: datetime) -> Wait | None:
        lane = lanes.look_at(tx, send.account, Lane.SENDS)
        if lane is not None and lane.free_at > now and lane.holder != send.id:
            until = lane.free_at if lane.holder is None else now + _ASK_AGAIN_AFTER
            return Wait(until, "it waited for the account's pace")
        recent = select(attempts.c.at, attempts.c.chat).where(
            attempts.c.account == send.account, attempts.c.at > now - limits.MINUTE
        )
        last_minute = [Attempt(*row) for row in tx.rows(recent.order_by(attempts.c.at))]
        allowed = self._sessions[send.account].account.limits
        return limits.wait_for_minute(allowed, last_minute, send.chat)


def leave_lane(tx: Tx, send: AnyRow, now: datetime) -> None:
    lane = lanes.look_at(tx, send.account, Lane.SENDS)
    if lane is not None and lane.holder == send.id:
        lanes.close(tx, send.account, Lane.SENDS, now + lanes.gap(Lane.SENDS))


def count_attempt(tx: Tx, send: AnyRow, now: datetime) -> None:
    tx.execute(
        delete(attempts).where(attempts.c.account == send.account, attempts.c.at < now - _DAY)
    )
    tx.upsert(attempts, [{"send": send.id, "account": send.account, "chat": send.chat, "at": now}])


def forget_attempt(tx: Tx, send: AnyRow) -> None:
    tx.execute(delete(attempts).where(attempts.c.send == send.id))
