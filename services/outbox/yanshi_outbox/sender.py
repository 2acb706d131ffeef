"""The outbox's job: take one bubble to its endpoint, at most once."""

import asyncio
from collections.abc import Callable, Mapping
from datetime import timedelta
from functools import partial

from yanshi_contracts.sends import SendState
from yanshi_contracts.turns import MaySend
from yanshi_outbox import pacing
from yanshi_outbox.drivers.result import Driver, NotSent, Result, Sent, Unknown
from yanshi_outbox.store import SendStore
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import Outage
from yanshi_runtime.jobs import Job
from yanshi_runtime.node import Node
from yanshi_runtime.tasks import detach

_LATE_ANSWER_S = 60
_MAX_RETRY_AFTER_S = 10


class Sender:
    def __init__(self, node: Node, store: SendStore, drivers: Mapping[str, Driver]) -> None:
        self._node = node
        self._store = store
        self._drivers = drivers

    async def deliver(self, send: Job) -> None:
        if ending := self._ending_without_attempt(send):
            await self._write(lambda tx: self._store.settle(tx, send, *ending))
        elif (
            await self._has_lane(send) and await self._is_allowed(send) and await self._begin(send)
        ):
            result = await self._attempt(send)
            await self._write(partial(self._record, send, result))

    def abandon(self, tx: Tx, send: Job, error: str) -> None:
        self._store.settle(tx, send, SendState.UNKNOWN, f"the outbox failed ({error})")

    def _ending_without_attempt(self, send: Job) -> tuple[SendState, str] | None:
        if send.state == SendState.SENDING:
            return SendState.UNKNOWN, "its worker stopped while it was being sent"
        if send.opened_at <= self._node.restored_at:
            return SendState.UNKNOWN, "it may have gone out after the restored backup was made"
        if self._node.clock.now() >= send.expires_at:
            return SendState.FAILED, f"the turn expired ({send.reason or 'it was never tried'})"
        if not send.text:
            return SendState.FAILED, "someone whom it answers was erased"
        if send.account not in self._drivers:
            return SendState.FAILED, "its account is no longer in the settings"
        return None

    async def _has_lane(self, send: Job) -> bool:
        def take(tx: Tx) -> bool:
            hold_for = timedelta(seconds=self._timeout_s(send) + 5)
            ask_again_at = pacing.take_lane(tx, send, self._node.clock.now(), hold_for=hold_for)
            if ask_again_at is not None:
                self._store.put_back(tx, send, ask_again_at, "it waited for the account's pace")
            return ask_again_at is None

        return send.account not in self._store.paced or await self._write(take)

    async def _is_allowed(self, send: Job) -> bool:
        try:
            refusal = (await self._node.bus.ask(MaySend(run=send.run))).refusal
        except Outage:
            await self._write(partial(self._try_later, send, "the judge did not answer"))
            return False
        if refusal is not None:
            await self._write(lambda tx: self._store.settle(tx, send, SendState.FAILED, refusal))
        return refusal is None

    async def _begin(self, send: Job) -> bool:
        try:
            return await self._node.database.write(lambda tx: self._store.begin(tx, send))
        except Outage:
            # The commit may have happened, but no byte has left. The judge must be asked again.
            await self._write(partial(self._try_later, send, "the database was down"))
            return False

    async def _attempt(self, send: Job) -> Result:
        call = asyncio.create_task(self._drivers[send.account].send_text(send.chat, send.text))
        await asyncio.wait([call], timeout=self._timeout_s(send))
        if call.done():
            return call.result()
        detach(self._keep_late_answer(send, call))
        return Unknown(f"no answer within {self._timeout_s(send):g} s")

    async def _keep_late_answer(self, send: Job, call: asyncio.Task[Result]) -> None:
        try:
            result = await asyncio.wait_for(call, _LATE_ANSWER_S)
        except TimeoutError:
            return
        await self._write(partial(self._note_late, send, result))

    def _record(self, send: Job, result: Result, tx: Tx) -> None:
        match result:
            case Sent(message):
                held = self._store.settle(tx, send, SendState.SENT, message=message)
            case NotSent(reason, worth_waiting=True):
                held = self._try_later(send, reason, tx)
            case NotSent(reason):
                held = self._store.settle(tx, send, SendState.FAILED, reason)
            case Unknown(reason):
                held = self._store.settle(tx, send, SendState.UNKNOWN, reason)
        if not held:
            self._note_late(send, result, tx)

    def _note_late(self, send: Job, result: Result, tx: Tx) -> None:
        if isinstance(result, Sent):
            self._store.note(
                tx, send.id, f"the endpoint accepted it late, as message {result.message}"
            )
        elif isinstance(result, NotSent):
            self._store.note(tx, send.id, f"a late answer said that it never left: {result.reason}")

    def _try_later(self, send: Job, reason: str, tx: Tx) -> bool:
        # Each try raises the fence by two, so this doubles.
        delay_s = min(0.5 * 2 ** min(send.fence // 2, 8), _MAX_RETRY_AFTER_S)
        due_at = self._node.clock.now() + timedelta(seconds=delay_s)
        return self._store.put_back(tx, send, due_at, reason)

    def _timeout_s(self, send: Job) -> float:
        return self._node.settings.accounts[send.account].send_timeout_s

    async def _write(self, work: Callable[[Tx], bool | None]) -> bool:
        return bool(await self._node.database.write_when_up(work))
