"""A coach's message that could not be delivered goes by the alert route."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from yanshi_contracts.common.words import phrase
from yanshi_contracts.judge.chats import Mode
from yanshi_contracts.outbox.alerts import OwnerAlerted
from yanshi_contracts.outbox.sends import SendSettled, SendState
from yanshi_contracts.responder.coaching import ROUTINE_TAGS
from yanshi_judge.chats import store as chats
from yanshi_judge.notices.notifier import OwnerNotifier
from yanshi_judge.runs import store as runs
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.messaging.journal import Journal
from yanshi_runtime.settings.root import Settings
from yanshi_runtime.text.incoming import cut


@dataclass(frozen=True)
class CoachFallback:
    settings: Settings
    clock: Clock
    journal: Journal
    restored_at: Callable[[], datetime]
    notifier: OwnerNotifier

    def note_send(self, tx: Tx, send: SendSettled) -> None:
        account = self.settings.accounts.get(send.account)
        # The sandbox takes every send, and has no way to get anyone's attention.
        is_sandbox = account is not None and account.channel.is_sandbox
        if account is None or not (is_sandbox or send.state is SendState.FAILED):
            return
        snapshot = runs.snapshot_of(tx, send.run)
        if snapshot is None or snapshot.task is None or snapshot.task.tag not in ROUTINE_TAGS:
            return
        key = (send.account, send.chat)
        chat = chats.state_of(tx, key, self.clock.now())
        if (
            chat.pause
            or chat.settings.mode is not Mode.LIVE
            or send.opened_at <= self.restored_at()
        ):
            return
        # That route leads to the owner, who has no business reading someone else's coaching.
        if is_sandbox or key in self.settings.owner_chats() or send.chat in account.owner_ids:
            title, body = phrase("judge.notices.coach_message"), cut(send.text, 2000)
        else:
            title, body = phrase("judge.notices.coach_undelivered", chat=cut(send.chat, 100)), ""
        alert = OwnerAlerted(
            account=send.account,
            cause=f"coach:{send.send}",
            title=title.say(self.notifier.language(tx, send.account)),
            body=body,
            at=send.opened_at,
            people=send.answers,
        )
        self.journal.emit(tx, [alert])
