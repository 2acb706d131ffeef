"""`pacing = "human"`: time to type each bubble, one send at a time, and the account's limits."""

import random
from datetime import datetime, timedelta

from yanshi_channels.driving.login import LoginRecord
from yanshi_contracts.common.words import phrase
from yanshi_outbox.accounts.logins import Logins
from yanshi_outbox.alerts.dispatcher import Alerts
from yanshi_outbox.sending import attempt_store, limits, rate_slot_store
from yanshi_outbox.sending.limits import Wait
from yanshi_outbox.sending.rate_slot_store import RateSlot
from yanshi_outbox.tables import SendRow
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.settings.root import Settings

_TYPING_S_PER_CHAR = 0.15
_MAX_TYPING_S = 6
_ASK_AGAIN_AFTER = timedelta(seconds=2)
_OWNERS_HEAD_START = timedelta(seconds=0.5)


def typing_time(text: str) -> timedelta:
    seconds = min(0.5 + _TYPING_S_PER_CHAR * len(text), _MAX_TYPING_S)
    return timedelta(seconds=seconds * random.uniform(0.8, 1.2))


class Pacer:
    """Decides whether a send may go now, or until when it waits."""

    def __init__(self, *, settings: Settings, clock: Clock, logins: Logins, alerts: Alerts) -> None:
        self._settings = settings
        self._clock = clock
        self._logins = logins
        self._alerts = alerts
        self._owner_chats = settings.owner_chats()

    def take_slot(self, tx: Tx, send: SendRow) -> Wait | None:
        """Gives the send its account's slot, or returns the wait that keeps it from the slot."""
        now = self._clock.now()
        state = self._logins[send.account].update_guards(tx)
        attempt_store.move_into_the_past(tx, send.account, now)
        if wait := self._wait_for_guards(tx, send, state, now) or self._wait_for_pace(
            tx, send, now
        ):
            return wait
        rate_slot_store.close(
            tx, send.account, RateSlot.SENDS, now + self._longest_hold(send), holder=send.id
        )
        return None

    def _wait_for_guards(
        self, tx: Tx, send: SendRow, state: LoginRecord, now: datetime
    ) -> Wait | None:
        if state.stopped_until:
            return Wait(state.stopped_until, phrase("outbox.sending.wait.stopped"))
        if send.urgent or self._is_for_owner(send):
            return None
        allowed = self._logins[send.account].account.limits
        local = self._settings.local_time(send.account, now)
        return (
            limits.wait_for_hours(allowed, local, unprompted=send.unprompted)
            or limits.wait_for_login(state.new_login_at if send.unprompted else None, now)
            or self._wait_for_day(tx, send, allowed.per_day, local)
        )

    def _wait_for_day(self, tx: Tx, send: SendRow, cap: int, local: datetime) -> Wait | None:
        account, today = send.account, str(local.date())
        last_day = [
            each
            for each in attempt_store.since(tx, account, local - limits.DAY)
            if not each.urgent and (account, each.chat) not in self._owner_chats
        ]
        if len(last_day) >= cap:
            title = phrase("outbox.sending.cap.title", account=account)
            body = phrase("outbox.sending.cap.body", cap=cap)
            self._alerts.add_own(tx, account, "cap", title, body, occasion=today)
            return Wait(last_day[-cap].at + limits.DAY, phrase("outbox.sending.wait.day"))
        here = sum(each.chat == send.chat for each in last_day)
        if limits.has_had_its_share(cap, len(last_day), here):
            title = phrase("outbox.sending.share.title", account=account)
            body = phrase("outbox.sending.share.body", chat=send.chat, sent=here)
            self._alerts.add_own(
                tx, account, "share", title, body, occasion=today, people=(send.chat,)
            )
            return Wait(last_day[0].at + limits.DAY, phrase("outbox.sending.wait.share"))
        return None

    def _wait_for_pace(self, tx: Tx, send: SendRow, now: datetime) -> Wait | None:
        if until := self._slot_closed_until(tx, send, now):
            return Wait(until, phrase("outbox.sending.wait.pace"))
        last_minute = attempt_store.since(tx, send.account, now - limits.MINUTE)
        if self._is_for_owner(send):
            last_minute = [each for each in last_minute if each.chat == send.chat]
        allowed = self._logins[send.account].account.limits
        return limits.wait_for_minute(allowed, last_minute, send.chat)

    def _slot_closed_until(self, tx: Tx, send: SendRow, now: datetime) -> datetime | None:
        slot = rate_slot_store.lock(tx, send.account, RateSlot.SENDS)
        if slot is None or slot.holder == send.id:
            return None
        # A slot that is closed for longer than it can be was closed before the clock stepped back.
        if not now < slot.free_at <= now + self._longest_hold(send) + _ASK_AGAIN_AFTER:
            return None
        if slot.holder is not None:
            return now + _ASK_AGAIN_AFTER
        opens_at = slot.free_at - _OWNERS_HEAD_START if self._is_for_owner(send) else slot.free_at
        return opens_at if opens_at > now else None

    def _longest_hold(self, send: SendRow) -> timedelta:
        return timedelta(seconds=self._logins[send.account].account.send_timeout_s + 5)

    def _is_for_owner(self, send: SendRow) -> bool:
        return (send.account, send.chat) in self._owner_chats


def leave_slot(tx: Tx, send: SendRow, free_at: datetime) -> None:
    slot = rate_slot_store.lock(tx, send.account, RateSlot.SENDS)
    if slot is not None and slot.holder == send.id:
        rate_slot_store.close(tx, send.account, RateSlot.SENDS, free_at)
