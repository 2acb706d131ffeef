"""A granted turn: how it ends, and what follows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

from yanshi_contracts.common.model_calls import TokensSpent
from yanshi_contracts.common.words import phrase
from yanshi_contracts.judge.turns import MAX_REPLY_CHARS, TurnFinished
from yanshi_contracts.outbox.sends import SendSettled
from yanshi_judge.chats import usage_store
from yanshi_judge.chats.store import ChatKey
from yanshi_judge.inbox.opening import ItemOpener
from yanshi_judge.inbox.sending import OwnerSends
from yanshi_judge.lessons.recorder import LessonRecorder
from yanshi_judge.messages import store as lines
from yanshi_judge.messages import withdrawn
from yanshi_judge.notices.coach_fallback import CoachFallback
from yanshi_judge.notices.notifier import OwnerNotifier
from yanshi_judge.notices.teller import InboxTeller
from yanshi_judge.runs import store as runs
from yanshi_judge.schedules.retries import Retries
from yanshi_judge.windows.scheduler import TurnScheduler
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.eraser import Withdraw
from yanshi_runtime.erasure.tombstones import Tombstones, hold_off_erasure
from yanshi_runtime.settings.root import Settings


@dataclass(frozen=True)
class TurnEndings:
    settings: Settings
    clock: Clock
    restored_at: Callable[[], datetime]
    withdraw: Withdraw
    scheduler: TurnScheduler
    notifier: OwnerNotifier
    opener: ItemOpener
    owner_sends: OwnerSends
    teller: InboxTeller
    retries: Retries
    coach_fallback: CoachFallback
    lessons: LessonRecorder

    def finished(self, tx: Tx, turns: Sequence[TurnFinished]) -> None:
        # An erasure blanks a snapshot, and none can begin between this and what is made of it.
        hold_off_erasure(tx)
        for turn in turns:
            if not turn.bubbles or turn.for_owner or turn.needs_owner != "no" or turn.trouble:
                self._involve_owner(tx, turn)
        self.lessons.note_turns(tx, turns)
        self.retries.note_turns(tx, turns)
        self._end(tx, [(turn, turn.outcome) for turn in turns if not turn.bubbles])
        spendings = [
            TokensSpent(key=t.run, account=t.account, chat=t.chat, at=t.opened_at, usage=t.usage)
            for t in turns
        ]
        usage_store.record(self.settings, tx, spendings)

    def settled(self, tx: Tx, sends: Sequence[SendSettled]) -> None:
        lines.add_said(tx, sends)
        self.withdraw(tx, withdrawn.late_echoes(tx, sends, self.clock.now()))
        for send in sends:
            self.coach_fallback.note_send(tx, send)
        self.retries.note_sends(tx, sends)
        self._end(tx, [(send, send.outcome) for send in sends if send.outcome is not None])
        self.owner_sends.note_sends(tx, sends)
        self.teller.note_sends(tx, sends)

    def _end(self, tx: Tx, ended: Sequence[tuple[TurnFinished | SendSettled, str]]) -> None:
        if ended:
            runs.set_outcomes(tx, {turn.run: outcome for turn, outcome in ended})
            self.scheduler.advance(tx, {(turn.account, turn.chat) for turn, _ in ended})

    def _involve_owner(self, tx: Tx, turn: TurnFinished) -> None:
        snapshot = runs.snapshot_of(tx, turn.run)
        if snapshot is None or turn.opened_at <= self.restored_at():
            return
        if Tombstones.load(tx).covers(turn.account, turn.answers, turn.opened_at, chat=turn.chat):
            return
        self.notifier.tell_of_model_failure(tx, turn.account, turn.trouble)
        if snapshot.task is not None and snapshot.task.proposed_for is not None:
            self._propose(tx, turn, snapshot.task.proposed_for)
            return
        self.opener.for_turn(tx, turn, snapshot)
        if not turn.held:
            return
        acts = withdrawn.missed_by(
            withdrawn.recent(tx, turn.opened_at), turn.account, turn.opened_at
        )
        if not withdrawn.forbids(tx, acts, turn.run, "\n".join(each.text for each in turn.held)):
            self.opener.for_draft(tx, turn, snapshot)

    def _propose(self, tx: Tx, turn: TurnFinished, key: ChatKey) -> None:
        """Shows the owner the words that the model drafted at their wish."""
        text = "\n".join(bubble.text for bubble in turn.held if bubble.sticker is None)
        if text.strip():
            self.opener.propose(
                tx, key, text[:MAX_REPLY_CHARS], None, run=turn.run, people=turn.answers
            )
        else:
            title = phrase("judge.turns.not_drafted")
            self.notifier.tell(
                tx, key[0], title, occasion=f"undrafted:{turn.run}", at=turn.opened_at, urgent=False
            )
