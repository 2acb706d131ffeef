"""Sends in SQL: pending, then sending, then sent, failed or unknown for good."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from prometheus_client import Counter, Histogram
from sqlalchemy import select, update

from yanshi_channels.driving.base import Driver
from yanshi_contracts.common.words import Phrase, phrase
from yanshi_contracts.ingest.messages import Kind, SendEchoed, short_form
from yanshi_contracts.judge.likeness.habits import MAX_BUBBLES
from yanshi_contracts.judge.turns import MaySend, TurnFinished
from yanshi_contracts.outbox.sends import Bubble, SendSettled, SendState, send_id
from yanshi_outbox.sending import attempt_store, pacing, rate_slot_store
from yanshi_outbox.tables import SendRow, evidence, sends
from yanshi_runtime.channels import app_of
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.jobs import Jobs
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.declarations import listed_chat, moved_message
from yanshi_runtime.erasure.tombstones import Tombstones
from yanshi_runtime.messaging.journal import Journal
from yanshi_runtime.settings.root import Settings
from yanshi_runtime.telemetry.counting import from_zero
from yanshi_runtime.telemetry.logs import Log

log = Log("yanshi.outbox")
settled = Counter("yanshi_sends", "Sends that reached a final state.", ["account", "state"])
reply_seconds = Histogram(
    "yanshi_reply_seconds",
    "From the arrival of a window's first message until the reply's first bubble was sent.",
    ["account"],
    buckets=(0.1, 0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300),
)


class SendStore:
    """Moves sends from state to state, and announces each final one."""

    def __init__(
        self,
        *,
        settings: Settings,
        clock: Clock,
        journal: Journal,
        restored_at: Callable[[], datetime],
        jobs: Jobs[SendRow],
        drivers: Mapping[str, Driver],
        show_typing: Callable[[str, str, MaySend], None],
    ) -> None:
        self._settings = settings
        self._clock = clock
        self._journal = journal
        self._restored_at = restored_at
        self._jobs = jobs
        self._drivers = drivers
        self._show_typing = show_typing
        self.paced = {name for name, each in settings.accounts.items() if each.pacing == "human"}
        from_zero(settled, drivers, (SendState.SENT, SendState.FAILED, SendState.UNKNOWN))

    def accept(self, tx: Tx, turns: Sequence[TurnFinished]) -> None:
        tombstones = Tombstones.load(tx)
        rows = []
        for turn in turns:
            for position, bubble in enumerate(turn.bubbles):
                row = _pending(turn, position) | self._content(turn, bubble)
                people = (turn.chat, *row["answers"])
                if tombstones.covers(turn.account, people, turn.opened_at, chat=turn.chat):
                    row |= {"text": "", "bubble": None, "chat": _listed_chat(tx, turn)}
                due_at = None
                if position == 0:
                    checking = timedelta(milliseconds=turn.checking_ms)
                    due_at = self._when_typed(turn.account, row["text"], typed_for=checking)
                rows.append(row | {"due_at": due_at})
                if due_at is not None:
                    self._jobs.wake(tx, due_at)
                    self._begin_typing(tx, turn, position, row["text"])
        tx.insert_new(sends, rows)

    def begin(self, tx: Tx, send: SendRow) -> bool:
        """Commit this before the first byte leaves. On False, the caller must not send."""
        now = self._clock.now()
        held = self._jobs.write(tx, send, state=SendState.SENDING, started_at=now)
        if held and send.account in self.paced:
            attempt_store.add(tx, send, now)
        return held

    def put_back(self, tx: Tx, send: SendRow, due_at: datetime, reason: Phrase) -> bool:
        """Makes a send pending again. Only for a send that provably never left."""
        due_at = min(due_at, send.expires_at)
        pending = {"state": SendState.PENDING, **_reason_columns(reason), "started_at": None}
        held = self._release(tx, send, due_at=due_at, **pending)
        if held and send.account in self.paced:
            attempt_store.remove(tx, send)
        return held

    def settle(
        self,
        tx: Tx,
        send: SendRow,
        state: SendState,
        reason: Phrase | None = None,
        *,
        message: str | None = None,
        bubble: Bubble | None = None,
        refused: bool = False,
    ) -> bool:
        """Gives a send its final state. `bubble` is what went out, or may have."""
        listed = listed_id(tx, send, message)
        ending = {"state": state, **_reason_columns(reason), "message": listed, "bubble": None}
        if not self._release(tx, send, **ending, settled_at=self._clock.now()):
            return False
        self._announce(
            tx, send, state, state if send.is_last else None, message, bubble, refused=refused
        )
        if not send.is_last:
            self._follow_on(tx, send, state)
        return True

    def note_echoes(self, tx: Tx, echoes: Sequence[SendEchoed]) -> None:
        for echo in echoes:
            note = phrase("outbox.sending.evidence.echoed", message=echo.message)
            add_evidence(tx, echo.send, note)

    def _content(self, turn: TurnFinished, bubble: Bubble) -> dict[str, Any]:
        """Returns the columns that hold a bubble, once it is fitted to its endpoint."""
        if not _is_plain(bubble) and turn.account in self._drivers:
            bubble = self._drivers[turn.account].fit(turn.chat, bubble)
        if _is_plain(bubble):
            return {"text": bubble.text, "bubble": None, "answers": turn.answers}
        people = (
            *turn.answers,
            bubble.quote and bubble.quote.sender,
            *(m.id for m in bubble.mentions),
        )
        if bubble.kind is Kind.TEXT:
            text = app_of(self._settings, turn.account).written(bubble)
        elif bubble.kind is Kind.FILE and bubble.attachment:
            text = short_form(Kind.FILE, bubble.attachment.name)
        else:
            text = short_form(bubble.kind)
        return {
            "text": text,
            "bubble": bubble.model_dump(exclude_defaults=True),
            "answers": list(dict.fromkeys(filter(None, people))),
        }

    def _release(self, tx: Tx, send: SendRow, **values: Any) -> bool:
        held = self._jobs.release(tx, send, **values)
        if held and send.account in self.paced:
            gap_s = self._settings.accounts[send.account].channel.send_gap_s
            pacing.leave_slot(tx, send, self._clock.now() + rate_slot_store.gap(gap_s))
        return held

    def _follow_on(self, tx: Tx, send: SendRow, state: SendState) -> None:
        """Makes the next bubble due after one that was sent, or else fails all the rest."""
        later = [send_id(send.run, position) for position in range(send.position + 1, MAX_BUBBLES)]
        rest = tx.rows_as(
            SendRow, select(sends).where(sends.c.id.in_(later)).order_by(sends.c.position)
        )
        if state is SendState.SENT or send.opened_at <= self._restored_at():
            due_at = self._when_typed(send.account, rest[0].text)
            tx.execute(update(sends).where(sends.c.id == rest[0].id).values(due_at=due_at))
            self._jobs.wake(tx, due_at)
            self._begin_typing(tx, send, rest[0].position, rest[0].text)
            return
        reason = phrase("outbox.sending.earlier_bubble", state=state)
        failed = {
            "state": SendState.FAILED,
            **_reason_columns(reason),
            "settled_at": self._clock.now(),
        }
        tx.execute(update(sends).where(sends.c.id.in_(later)).values(**failed, bubble=None))
        for row in rest:
            self._announce(tx, row, SendState.FAILED, state if row.is_last else None)

    def _begin_typing(self, tx: Tx, of: TurnFinished | SendRow, position: int, text: str) -> None:
        if of.account in self.paced:
            bubble = MaySend(run=of.run, position=position, text=text)
            tx.after_commit(partial(self._show_typing, of.account, of.chat, bubble))

    def _when_typed(self, account: str, text: str, typed_for: timedelta = timedelta()) -> datetime:
        delay = pacing.typing_time(text) if account in self.paced else timedelta()
        return self._clock.now() + max(delay - typed_for, timedelta())

    def _announce(
        self,
        tx: Tx,
        send: SendRow,
        state: SendState,
        outcome: SendState | None,
        message: str | None = None,
        bubble: Bubble | None = None,
        *,
        refused: bool = False,
    ) -> None:
        erased = Tombstones.load(tx).covers(
            send.account, send.answers, send.opened_at, chat=send.chat
        )
        event = SendSettled(
            send=send.id,
            run=send.run,
            account=send.account,
            chat=send.chat,
            trace=send.trace,
            text="" if erased else send.text,
            kind=bubble.kind if bubble else Kind.TEXT,
            quotes=bubble.quote.id if bubble and bubble.quote else None,
            sticker=bubble.sticker if bubble else None,
            by_owner=bubble is not None and bubble.by_owner,
            state=state,
            message=message,
            at=self._clock.now(),
            opened_at=send.opened_at,
            answers=tuple(send.answers),
            outcome=outcome,
            refused=refused,
        )
        self._journal.emit(tx, [event])
        tx.after_commit(partial(_report, send, state, event.at))


def listed_id(tx: Tx, send: SendRow, message: str | None) -> str | None:
    """Returns the id to keep of a send's message, whose chat may have been erased meanwhile."""
    return message and moved_message(message, send.chat, _listed_chat(tx, send))


def _listed_chat(tx: Tx, of: TurnFinished | SendRow) -> str:
    return listed_chat(tx, of.account, of.chat, of.opened_at)


def add_evidence(tx: Tx, send: str, note: Phrase) -> None:
    tx.insert_new(evidence, [{"send": send, "note": str(note), "note_phrase": asdict(note)}])


def _reason_columns(reason: Phrase | None) -> dict[str, Any]:
    return {"reason": str(reason or ""), "reason_phrase": reason and asdict(reason)}


def _is_plain(bubble: Bubble) -> bool:
    return bubble.model_dump(exclude_defaults=True).keys() == {"text"}


def _report(send: SendRow, state: SendState, at: datetime) -> None:
    settled.labels(send.account, state).inc()
    if state is SendState.SENT and send.position == 0 and not send.unprompted:
        reply_seconds.labels(send.account).observe((at - send.opened_at).total_seconds())
    log.info("send.settled", trace=send.trace, send=send.id, state=state)


def _pending(turn: TurnFinished, position: int) -> dict[str, Any]:
    return {
        "id": send_id(turn.run, position),
        "run": turn.run,
        "position": position,
        "is_last": position == len(turn.bubbles) - 1,
        "account": turn.account,
        "chat": turn.chat,
        "unprompted": turn.unprompted,
        "urgent": turn.urgent,
        "trace": turn.trace,
        "opened_at": turn.opened_at,
        "expires_at": turn.expires_at,
        "state": SendState.PENDING,
        "reason": "",
    }
