"""What follows a schedule's turn: another try, if it provably did not go out."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from yanshi_contracts.judge.owner.inbox import ItemCause, ItemKind
from yanshi_contracts.judge.schedules import Plan
from yanshi_contracts.judge.turns import TurnFinished
from yanshi_contracts.outbox.sends import SendSettled, SendState, send_id
from yanshi_contracts.responder.coaching import ROUTINE_TAGS
from yanshi_judge.chats.kinds import is_group
from yanshi_judge.inbox.joining import Matter
from yanshi_judge.inbox.opening import ItemOpener
from yanshi_judge.schedules import store, times
from yanshi_judge.schedules.store import EndedTurn
from yanshi_judge.tables import ScheduleRow
from yanshi_judge.verdicts.guards import Guard
from yanshi_runtime.clock import Alarm, Clock
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.settings.root import Settings

_PASSING_GUARDS = frozenset(
    (
        Guard.STALE,
        Guard.JUDGE_FAILED,
        Guard.NO_MODEL,
        Guard.BUDGET,
        Guard.PAUSED,
        Guard.CHAT_PAUSED,
        Guard.HUSHED,
        Guard.OWNER_ACTIVE,
    )
)
_PROOF_WITHIN = timedelta(days=2)


@dataclass(frozen=True)
class Retries:
    settings: Settings
    clock: Clock
    opener: ItemOpener
    alarm: Alarm

    def note_turns(self, tx: Tx, turns: Sequence[TurnFinished]) -> None:
        wordless = [turn.run for turn in turns if turn.outcome.startswith(("no reply", "expired"))]
        for row in store.openers_of(tx, wordless):
            self._try_again(tx, row)

    def note_sends(self, tx: Tx, sends: Sequence[SendSettled]) -> None:
        """Follows up first bubbles that failed, after which no other was sent."""
        failed = {
            send.run: send
            for send in sends
            if send.state is SendState.FAILED and send.send == send_id(send.run, 0)
        }
        for row in store.openers_of(tx, list(failed)):
            if Plan.model_validate(row.plan).tag in ROUTINE_TAGS:
                # The coach's message goes by the alert route instead.
                store.stop_trying(tx, row)
            elif failed[row.run or ""].refused:
                store.stop_trying(tx, row)
                self.tell_owner(tx, row, row.run_for or row.next_at)
            else:
                self._try_again(tx, row)

    def turns_over(self, tx: Tx) -> Sequence[EndedTurn]:
        """Returns the schedules' turns that have ended and are not yet followed up."""
        return store.ended_turns(tx, self.clock.now() - _PROOF_WITHIN)

    def follow_up(self, tx: Tx) -> None:
        guards = {turn.id: turn.guard for turn in self.turns_over(tx)}
        for row in store.openers_of(tx, list(guards)):
            if guards[row.run or ""] in _PASSING_GUARDS:
                self._try_again(tx, row)
            else:
                store.stop_trying(tx, row)

    def tell_owner(self, tx: Tx, row: ScheduleRow, at: datetime) -> None:
        """Opens an item for an occurrence that never went out, once a day for a schedule."""
        local = self.settings.local_time(row.account, at)
        people = list(row.people or ())
        if not is_group(tx, self.settings, row.account, row.chat):
            people.append(row.chat)
        said = Plan.model_validate(row.plan).say or ""
        matter = Matter(
            key=(row.account, row.chat),
            kind=ItemKind.FAILURE,
            cause=ItemCause.REMINDER,
            heard_at=self.clock.now(),
            people=people,
            occasion=f"{row.id}:{local.date()}",
            detail=f"{local:%m-%d %H:%M} {said}".strip(),
        )
        self.opener.add_once(tx, matter)

    def _try_again(self, tx: Tx, row: ScheduleRow) -> None:
        due_at = self.clock.now() + times.retry_after(row.failures + 1)
        due_at = min(due_at, row.due_at or due_at)
        store.try_again(tx, row, due_at)
        tx.after_commit(lambda: self.alarm.set(due_at))
