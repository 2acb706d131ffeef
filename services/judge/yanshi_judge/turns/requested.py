"""What the responder asks to have said outside any turn."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

from yanshi_contracts.common.words import phrase, verbatim
from yanshi_contracts.judge.turns import Script
from yanshi_contracts.responder.tools import MessageRequested
from yanshi_judge.notices.notifier import OwnerNotifier
from yanshi_judge.windows.queued import QueuedTurn
from yanshi_judge.windows.scheduler import TurnScheduler
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import Tombstones


@dataclass(frozen=True)
class RequestedMessages:
    restored_at: Callable[[], datetime]
    scheduler: TurnScheduler
    notifier: OwnerNotifier

    def say(self, tx: Tx, batch: Sequence[MessageRequested]) -> None:
        tombstones = Tombstones.load(tx)
        for asked in batch:
            is_erased = tombstones.covers_any(asked.account, asked.people, chat=asked.chat)
            if asked.at > self.restored_at() and not is_erased:
                self._say(tx, asked)

    def _say(self, tx: Tx, asked: MessageRequested) -> None:
        key, people = (asked.account, asked.chat), tuple(asked.people)
        if asked.bubbles:
            script = Script.because(phrase("judge.turns.tool_result"), bubbles=asked.bubbles)
            queued = QueuedTurn(script=script, people=people, is_answer=True)
            self.scheduler.enqueue_turn(tx, key, queued, occasion=asked.occasion, at=asked.at)
        if asked.title:
            self.notifier.tell(
                tx,
                asked.account,
                verbatim(asked.title),
                verbatim(asked.detail),
                occasion=asked.occasion,
                at=asked.at,
                people=people,
                urgent=asked.urgent,
            )
