"""What a line that the owner typed means for the inbox, and for lessons."""

from dataclasses import dataclass
from datetime import timedelta

from yanshi_contracts.ingest.messages import Kind, MessageArchived, Origin
from yanshi_judge.chats import presence_store
from yanshi_judge.inbox import store as inbox
from yanshi_judge.lessons.recorder import LessonRecorder
from yanshi_judge.notices import store as notices
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.owner_chat import accounts_of
from yanshi_runtime.settings.root import Settings

_ROUNDING = timedelta(seconds=1)
"""An endpoint's times may be whole seconds."""


@dataclass(frozen=True)
class OwnerLines:
    settings: Settings
    clock: Clock
    lessons: LessonRecorder

    def hear(self, tx: Tx, message: MessageArchived) -> None:
        """In a friend's chat it answers the open items. In their own, they have seen them."""
        key, now = (message.account, message.chat), self.clock.now()
        typed_at = min(message.at + _ROUNDING, now)
        served = accounts_of(self.settings, key)
        presence_store.note_sign(tx, self.settings, (served or [message.account])[0], typed_at)
        if served:
            inbox.mark_seen(tx, served, typed_at)
        elif message.kind != Kind.PAT:
            inbox.close_as_typed(tx, key, message.at + _ROUNDING, now)
            self.lessons.note_typed(tx, key, message.id)

    def quotes_a_notice(self, tx: Tx, message: MessageArchived) -> bool:
        """Whether the owner, in their own chat, wrote words under a quote of a notice."""
        is_owners = message.owner_chat and message.origin is Origin.OWNER
        if not is_owners or message.quoted is None or message.kind != Kind.TEXT:
            return False
        return bool(notices.quoted_items(tx, (message.account, message.chat), message.quoted))
