"""What follows a schedule's turn: another try, if it provably did not go out."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import bindparam, or_, select, update

from yanshi_contracts.judge.schedules import Plan
from yanshi_contracts.judge.turns import TurnFinished
from yanshi_contracts.outbox.sends import SendSettled, SendState, send_id
from yanshi_contracts.responder.coaching import ROUTINE_TAGS
from yanshi_judge.chats.kinds import is_group
from yanshi_judge.notices.notifier import OwnerNotifier
from yanshi_judge.schedules import times
from yanshi_judge.schedules.store import ENDED
from yanshi_judge.tables import runs, schedules
from yanshi_judge.verdicts.guards import Guard
from yanshi_runtime.clock import Alarm
from yanshi_runtime.database.transaction import AnyRow, Tx
from yanshi_runtime.service.context import ServiceContext

_PASSING_GUARDS = frozenset(
    (
        *(Guard.STALE, Guard.JUDGE_FAILED, Guard.NO_MODEL, Guard.BUDGET),
        *(Guard.PAUSED, Guard.CHAT_PAUSED, Guard.HUSHED, Guard.OWNER_ACTIVE),
    )
)
_PROOF_WITHIN = timedelta(days=2)

_s = schedules.c
_OPENERS = select(schedules).where(_s.run.is_not(None), _s.run.in_(bindparam("runs")))
# These two outcomes do not say whether a first bubble went out. Only its own event does.
_IS_KNOWN = runs.c.outcome.not_in((SendState.FAILED.value, "expired"))
_OVER = (
    select(schedules, runs.c.guard)
    .join(runs, runs.c.id == _s.run)
    .where(_s.run.is_not(None), or_(_IS_KNOWN, runs.c.expires_at < bindparam("before")))
)


class Retries:
    def __init__(self, context: ServiceContext, owner: OwnerNotifier, alarm: Alarm) -> None:
        self._context = context
        self._owner = owner
        self._alarm = alarm

    def note_turns(self, tx: Tx, turns: Sequence[TurnFinished]) -> None:
        wordless = [turn.run for turn in turns if turn.outcome.startswith(("no reply", "expired"))]
        for row in _openers(tx, wordless):
            self._try_again(tx, row)

    def note_sends(self, tx: Tx, sends: Sequence[SendSettled]) -> None:
        """After a first bubble that failed, no other was sent."""
        failed = {
            send.run: send
            for send in sends
            if send.state is SendState.FAILED and send.send == send_id(send.run, 0)
        }
        for row in _openers(tx, list(failed)):
            if Plan.model_validate(row.plan).tag in ROUTINE_TAGS:
                # The coach's message goes by the alert route instead.
                _let_go(tx, row)
            elif failed[row.run].refused:
                _let_go(tx, row)
                self.tell_owner(tx, row, row.run_for)
            else:
                self._try_again(tx, row)

    def turns_over(self, tx: Tx) -> Sequence[AnyRow]:
        """The schedules whose turn has ended, each with that turn's `guard`."""
        return tx.rows(_OVER, before=self._context.clock.now() - _PROOF_WITHIN)

    def follow_up(self, tx: Tx) -> None:
        for row in self.turns_over(tx):
            if row.guard in _PASSING_GUARDS:
                self._try_again(tx, row)
            else:
                _let_go(tx, row)

    def tell_owner(self, tx: Tx, row: AnyRow, at: datetime) -> None:
        """Say that the occurrence at `at` never went out, at most once a day for a schedule."""
        local = self._context.settings.local_time(row.account, at)
        self._owner.tell(
            tx,
            row.account,
            f"聊天 {row.chat} 里 {local.month}月{local.day}日 {local:%H:%M} 的定时消息没能发出去。",
            Plan.model_validate(row.plan).say or "",
            occasion=f"unsent:{row.id}",
            at=local.replace(hour=0, minute=0, second=0, microsecond=0),
            people=[
                *(row.people or ()),
                *(
                    []
                    if is_group(tx, self._context.settings, row.account, row.chat)
                    else [row.chat]
                ),
            ],
        )

    def _try_again(self, tx: Tx, row: AnyRow) -> None:
        failures = row.failures + 1
        due_at = self._context.clock.now() + times.retry_after(failures)
        due_at = min(due_at, row.due_at or due_at)
        _change(tx, row, run=None, failures=failures, next_at=row.run_for, due_at=due_at)
        tx.after_commit(lambda: self._alarm.set(due_at))


def _openers(tx: Tx, run_ids: Sequence[str]) -> Sequence[AnyRow]:
    return tx.rows(_OPENERS, runs=run_ids) if run_ids else ()


def _let_go(tx: Tx, row: AnyRow) -> None:
    _change(tx, row, **(ENDED if row.due_at is None else {"run": None}), failures=0)


def _change(tx: Tx, row: AnyRow, **values: object) -> None:
    """It changes nothing if another replica, a cancellation or an erasure came first."""
    tx.execute(update(schedules).where(_s.id == row.id, _s.run == row.run).values(values))
