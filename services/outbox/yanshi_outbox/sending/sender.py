"""The outbox's job: take one bubble to its endpoint, at most once."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

from yanshi_channels.driving.base import Driver, Outgoing
from yanshi_channels.driving.result import NotSent, Result, Sent, Unknown
from yanshi_contracts.common.words import Phrase, phrase, verbatim
from yanshi_contracts.judge.turns import MaySend
from yanshi_contracts.outbox.sends import Bubble, SendState
from yanshi_outbox.accounts.health import Health
from yanshi_outbox.sending.limits import Wait
from yanshi_outbox.sending.pacing import Pacer
from yanshi_outbox.sending.store import SendStore, add_evidence, listed_id
from yanshi_outbox.tables import SendRow
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import Outage
from yanshi_runtime.media.store import MediaStore
from yanshi_runtime.messaging.bus import Bus
from yanshi_runtime.service.tasks import detach

MAX_IN_FLIGHT = 32
"""For an account in one process, and so the most `unknown`s that one crash can make.

Half of it splits the batches of every later hop, which costs a reply about 15% more CPU.
"""

LONGEST_WAIT = timedelta(minutes=1)
"""A send that must wait longer looks again after this, in case the clock has stepped."""

_WAIT_FOR_ROOM_S = 3
_LATE_ANSWER_S = 60
_MAX_RETRY_AFTER_S = 10


class Sender:
    """Takes each due send past its guards to its driver, and records what came of it."""

    def __init__(
        self,
        *,
        database: Database,
        clock: Clock,
        bus: Bus,
        restored_at: Callable[[], datetime],
        store: SendStore,
        drivers: Mapping[str, Driver],
        health: Health,
        pacer: Pacer,
        media: MediaStore,
    ) -> None:
        self._database = database
        self._clock = clock
        self._bus = bus
        self._restored_at = restored_at
        self._store = store
        self._drivers = drivers
        self._health = health
        self._pacer = pacer
        self._media = media
        self._room = {account: asyncio.Semaphore(MAX_IN_FLIGHT) for account in drivers}

    async def deliver(self, send: SendRow) -> None:
        if ending := self._ending_without_attempt(send):
            await self._write(lambda tx: self._give_up(tx, send, *ending))
        elif reason := await self._health.blocking_reason(send.account):
            await self._write(partial(self._try_later, send, reason))
        elif await self._has_slot(send) and await self._has_room(send):
            try:
                await self._send(send)
            finally:
                self._room[send.account].release()

    def abandon(self, tx: Tx, send: SendRow, error: str) -> None:
        self._store.settle(
            tx, send, SendState.UNKNOWN, phrase("outbox.sending.outbox_failed", error=error)
        )

    async def _send(self, send: SendRow) -> None:
        if (
            (outgoing := await self._prepared(send))
            and (outgoing := await self._allowed(send, outgoing))
            and await self._begin(send)
        ):
            result = await self._attempt(send, outgoing)
            await self._write(partial(self._record, send, outgoing.bubble, result))

    def _ending_without_attempt(self, send: SendRow) -> tuple[SendState, Phrase] | None:
        if send.state == SendState.SENDING:
            return SendState.UNKNOWN, phrase("outbox.sending.worker_stopped")
        if send.opened_at <= self._restored_at():
            return SendState.UNKNOWN, phrase("outbox.sending.after_backup")
        if self._clock.now() >= send.expires_at:
            return SendState.FAILED, phrase("outbox.sending.expired", reason=_last_wait(send))
        if not send.text:
            return SendState.FAILED, phrase("outbox.sending.erased")
        if send.account not in self._drivers:
            return SendState.FAILED, phrase("outbox.sending.no_account")
        return None

    async def _has_slot(self, send: SendRow) -> bool:
        def take(tx: Tx) -> bool:
            match self._pacer.take_slot(tx, send):
                case Wait(until, reason) if until < send.expires_at:
                    due_at = min(until, self._clock.now() + LONGEST_WAIT)
                    self._store.put_back(tx, send, due_at, reason)
                case Wait(_, reason):
                    self._give_up(tx, send, SendState.FAILED, reason)
                case None:
                    return True
            return False

        return send.account not in self._store.paced or await self._write(take)

    async def _has_room(self, send: SendRow) -> bool:
        """Takes a place among the sends in flight, or after a short wait puts the send back."""
        room = self._room[send.account]
        if not room.locked():
            return await room.acquire()
        try:
            async with asyncio.timeout(_WAIT_FOR_ROOM_S):
                return await room.acquire()
        except TimeoutError:
            await self._write(partial(self._try_later, send, phrase("outbox.sending.crowded")))
            return False

    async def _prepared(self, send: SendRow) -> Outgoing | None:
        bubble = Bubble.model_validate(send.bubble or send.text)
        if bubble.attachment is None:
            return Outgoing(send.id, send.chat, bubble)
        try:
            data = await self._media.get(bubble.attachment.media)
        except Outage:
            await self._write(partial(self._try_later, send, phrase("outbox.sending.media_down")))
            return None
        if data is None:
            await self._fail(send, phrase("outbox.sending.no_attachment"))
        return None if data is None else Outgoing(send.id, send.chat, bubble, data)

    async def _allowed(self, send: SendRow, outgoing: Outgoing) -> Outgoing | None:
        try:
            asked = MaySend(run=send.run, position=send.position, text=send.text)
            permission = await self._bus.ask(asked)
        except Outage:
            await self._write(partial(self._try_later, send, phrase("outbox.sending.judge_down")))
            return None
        if permission.refusal is not None:
            await self._fail(send, permission.refusal_phrase or verbatim(permission.refusal))
            return None
        if permission.topic is not None:
            outgoing = replace(outgoing, topic=permission.topic)
        if permission.quote is None or outgoing.bubble.quote is not None:
            return outgoing
        quoting = outgoing.bubble.model_copy(update={"quote": permission.quote})
        return replace(outgoing, bubble=self._drivers[send.account].fit(send.chat, quoting))

    async def _fail(self, send: SendRow, reason: Phrase) -> None:
        await self._write(lambda tx: self._store.settle(tx, send, SendState.FAILED, reason))

    async def _begin(self, send: SendRow) -> bool:
        try:
            return await self._database.write(lambda tx: self._store.begin(tx, send))
        except Outage:
            # The commit may have happened, but no byte has left. The judge must be asked again.
            await self._write(
                partial(self._try_later, send, phrase("outbox.sending.database_down"))
            )
            return False

    async def _attempt(self, send: SendRow, outgoing: Outgoing) -> Result:
        call = asyncio.create_task(self._drivers[send.account].send(outgoing))
        await asyncio.wait([call], timeout=self._timeout_s(send))
        if call.done():
            return call.result()
        detach(self._keep_late_answer(send, call))
        return Unknown(phrase("outbox.sending.no_answer", seconds=self._timeout_s(send)))

    async def _keep_late_answer(self, send: SendRow, call: asyncio.Task[Result]) -> None:
        try:
            result = await asyncio.wait_for(call, _LATE_ANSWER_S)
        except TimeoutError:
            return
        await self._write(partial(self._note_late, send, result))

    def _record(self, send: SendRow, bubble: Bubble, result: Result, tx: Tx) -> None:
        match result:
            case Sent(message):
                held = self._store.settle(tx, send, SendState.SENT, message=message, bubble=bubble)
                if held:
                    self._health.note_owner_reached(tx, send.account, send.chat)
            case NotSent(reason, worth_waiting=True):
                held = self._try_later(send, reason, tx)
            case NotSent(reason):
                held = self._give_up(tx, send, SendState.FAILED, reason, refused=True)
            case Unknown(reason):
                held = self._store.settle(tx, send, SendState.UNKNOWN, reason, bubble=bubble)
        if held:
            self._health.note_result(tx, send.account, result)
        else:
            self._note_late(send, result, tx)

    def _give_up(
        self, tx: Tx, send: SendRow, state: SendState, reason: Phrase, *, refused: bool = False
    ) -> bool:
        held = self._store.settle(tx, send, state, reason, refused=refused)
        if held and state is SendState.FAILED and send.text:
            self._health.note_undelivered(tx, send.account, send.chat, reason)
        return held

    def _note_late(self, send: SendRow, result: Result, tx: Tx) -> None:
        if isinstance(result, Sent):
            message = listed_id(tx, send, result.message)
            note = phrase("outbox.sending.evidence.accepted_late", message=message)
            add_evidence(tx, send.id, note)
        elif isinstance(result, NotSent):
            note = phrase("outbox.sending.evidence.refused_late", reason=result.reason)
            add_evidence(tx, send.id, note)

    def _try_later(self, send: SendRow, reason: Phrase, tx: Tx) -> bool:
        # Each try raises the fence by two, so this doubles.
        delay_s = min(0.5 * 2 ** min(send.fence // 2, 8), _MAX_RETRY_AFTER_S)
        due_at = self._clock.now() + timedelta(seconds=delay_s)
        return self._store.put_back(tx, send, due_at, reason)

    def _timeout_s(self, send: SendRow) -> float:
        return self._drivers[send.account].account.send_timeout_s

    async def _write(self, work: Callable[[Tx], bool | None]) -> bool:
        return bool(await self._database.write_when_up(work))


def _last_wait(send: SendRow) -> Phrase:
    """Returns why a send was last put back."""
    if send.reason_phrase:
        return Phrase(**send.reason_phrase)
    return verbatim(send.reason) if send.reason else phrase("outbox.sending.never_tried")
