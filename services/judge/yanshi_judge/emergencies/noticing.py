"""Emergencies by their words, for the lines that no model judges."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import datetime, timedelta

from yanshi_contracts.judge.owner.inbox import ItemCause, ItemKind
from yanshi_contracts.responder.coaching import CRISIS
from yanshi_judge.chats.store import ChatKey
from yanshi_judge.emergencies import store as emergency_store
from yanshi_judge.inbox.opening import ItemOpener
from yanshi_judge.verdicts.guards import MAX_AGE
from yanshi_runtime.clock import Alarm, Clock
from yanshi_runtime.database.transaction import Tx

_URGENT_WORD = re.compile(
    r"救护车|车祸|急救|抢救|急诊|病危|心梗|脑梗|中风了|昏迷|晕倒|着火了|火灾|(?:打|叫)了?1[12]0(?![0-9])"
    r"|去医院的?路上|送去?医院|进医院了|撑不下去"
    r"|\b(?:ambulance|car (?:crash|accident)|emergency room|heart attack|unconscious)\b",
    re.IGNORECASE,
)
_WAIT_FOR_A_MODEL = timedelta(seconds=15)
_OLDEST = timedelta(days=1)
"""An endpoint may replay older lines when it logs in."""


def sounds_urgent(text: str) -> bool:
    return bool(_URGENT_WORD.search(text) or CRISIS.search(text))


@dataclass(frozen=True)
class Emergencies:
    clock: Clock
    restored_at: Callable[[], datetime]
    alarm: Alarm
    opener: ItemOpener

    def suspect(
        self, tx: Tx, key: ChatKey, message: str, said_at: datetime, *, is_judged: bool
    ) -> None:
        """Opens an item for a line that sounds urgent, unless the judge model soon has its say."""
        now = self.clock.now()
        if said_at <= max(now - _OLDEST, self.restored_at()):
            return
        if is_judged and now - said_at < MAX_AGE:
            emergency_store.add(tx, key, message, now + _WAIT_FOR_A_MODEL)
            tx.after_commit(lambda: self.alarm.set(now + _WAIT_FOR_A_MODEL))
        else:
            self._open(tx, key, [message])

    def note_verdict(
        self, key: ChatKey, messages: Collection[str], tx: Tx, *, has_opinion: bool
    ) -> None:
        """Ends the wait for a window's lines. Without a model's opinion, the words decide."""
        suspected = emergency_store.take(tx, key, messages)
        if suspected and not has_opinion:
            self._open(tx, key, suspected)

    def open_overdue(self, tx: Tx) -> None:
        for key, message in emergency_store.take_due(tx, self.clock.now()):
            self._open(tx, key, [message])

    def _open(self, tx: Tx, key: ChatKey, messages: list[str]) -> None:
        self.opener.for_lines(tx, key, messages, ItemKind.URGENT, ItemCause.URGENT_WORD)
