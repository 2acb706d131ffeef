"""The one place where an item is closed by the owner's word, and so where a draft is decided."""

from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from yanshi_contracts.common.words import phrase
from yanshi_contracts.judge.chats import Mode
from yanshi_contracts.judge.owner.inbox import (
    Closing,
    ItemAnswer,
    ItemCause,
    ItemKind,
    OwnersWords,
    WordsQueued,
)
from yanshi_contracts.judge.turns import Script, SendPolicy
from yanshi_contracts.outbox.sends import Attachment
from yanshi_contracts.responder.tools import ActionDecided, DecideAction
from yanshi_judge.chats import presence_store
from yanshi_judge.chats import store as chats
from yanshi_judge.inbox import draft_store, store
from yanshi_judge.inbox.joining import Matter
from yanshi_judge.inbox.opening import ItemOpener
from yanshi_judge.inbox.sending import OwnerSends
from yanshi_judge.lessons.recorder import LessonRecorder
from yanshi_judge.style_notes import store as style_notes
from yanshi_judge.tables import InboxItemRow
from yanshi_judge.verdicts.guards import Guard
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import hold_off_erasure
from yanshi_runtime.errors import BadInput, Conflict, NotFound
from yanshi_runtime.settings.root import Settings

AskResponder = Callable[[DecideAction], Awaitable[ActionDecided]]


@dataclass(frozen=True)
class Answers:
    settings: Settings
    clock: Clock
    database: Database
    restored_at: Callable[[], datetime]
    opener: ItemOpener
    sends: OwnerSends
    lessons: LessonRecorder

    async def prepare(
        self, accounts: Collection[str], number: int, answer: ItemAnswer, ask: AskResponder
    ) -> Callable[[Tx], None]:
        """Returns the step that answers any item. A tool call is first decided by the responder."""
        item = await self.database.read(lambda tx: store.find(tx, accounts, number))
        if item is None or item.cause != ItemCause.TOOL:
            return partial(self.answer, accounts, number, answer)
        _require_open(item, answer)
        if answer.send:
            raise BadInput("judge.inbox.error.nothing_to_send", number=number)
        word = DecideAction(accounts=(item.account,), number=number, confirm=answer.confirm)
        if not (await ask(word)).is_decided:
            raise Conflict("judge.inbox.error.not_waiting", number=number)
        return partial(self._carry_out, item, answer)

    def answer(self, accounts: Collection[str], number: int, answer: ItemAnswer, tx: Tx) -> None:
        """Answers an item that is no tool call. It raises before it changes anything."""
        hold_off_erasure(tx)
        item = store.find(tx, accounts, number, lock=True)
        if item is None:
            raise NotFound("judge.inbox.error.unknown", number=number)
        _require_open(item, answer)
        if item.cause == ItemCause.STYLE_NOTE:
            _decide_style_note(tx, item, answer)
        elif answer.send and item.kind == ItemKind.DRAFT:
            self._require_sendable(tx, item)
        elif answer.send or answer.confirm:
            self._require_proposal(item)
        self._carry_out(item, answer, tx)

    def _carry_out(self, item: InboxItemRow, answer: ItemAnswer, tx: Tx) -> None:
        key, now, sent = (item.account, item.chat), self.clock.now(), None
        presence_store.note_sign(tx, self.settings, item.account, now)
        if words := _owners_words(item, answer):
            sent = self.sends.send_words(tx, key, words)
        if item.kind == ItemKind.DRAFT:
            self._decide_draft(tx, item, answer, sent)
        elif answer.text and item.kind in (ItemKind.QUESTION, ItemKind.URGENT):
            self.lessons.note_sent(tx, key, answer.text)
        if item.closed_as == Closing.LAPSED:
            store.mark_answered(tx, item.seq, now)
        elif answer.dismiss:
            store.close_one(tx, item.seq, Closing.DISMISSED, now)
        else:
            store.close_one(
                tx, item.seq, Closing.ANSWERED if answer.has_words else Closing.APPROVED, now
            )
        if item.cause == ItemCause.PROPOSED and not answer.dismiss:
            store.close_as_typed(tx, key, item.heard_at, now)

    def _decide_draft(
        self, tx: Tx, item: InboxItemRow, answer: ItemAnswer, sent: WordsQueued | None
    ) -> None:
        """Records that a draft was approved, edited or discarded, and sends an approved one."""
        if answer.dismiss:
            state = "discarded"
        elif answer.has_words:
            state = "edited"
        else:
            state, sent = "approved", self._send_draft(tx, item)
        draft_store.set_decided(tx, item.seq, state, sent.run if sent else None)
        if draft := draft_store.find(tx, item.seq):
            self.lessons.note_decision(tx, draft, answer)

    def _send_draft(self, tx: Tx, item: InboxItemRow) -> WordsQueued | None:
        key, draft = (item.account, item.chat), draft_store.find(tx, item.seq)
        assert draft is not None, "a draft's row outlives its words"
        cause = phrase("judge.inbox.cause.approved", number=item.seq, run=draft.run)
        script = Script.because(cause, bubbles=draft.bubbles, licence=SendPolicy.APPROVED)
        if item.becomes is not None:
            # The twin is about to say that it will ask, or do something later.
            is_promise = item.becomes == ItemKind.PROMISE
            remains = Matter(
                key=key,
                kind=ItemKind(item.becomes),
                cause=ItemCause.PROMISED if is_promise else ItemCause.PASSED_ON,
                heard_at=item.heard_at,
                messages=item.messages,
                people=[*item.people, *draft.people],
                run=item.run,
                detail="\n".join(each.written for each in script.bubbles) if is_promise else None,
                is_quiet=True,
            )
            self.opener.add(tx, remains)
        return self.sends.send(tx, key, script, once_for=f"item:{item.seq}", people=draft.people)

    def _require_sendable(self, tx: Tx, item: InboxItemRow) -> None:
        now, draft = self.clock.now(), draft_store.find(tx, item.seq)
        if draft is None or draft_store.shown(draft, now, self.restored_at()).state != "waiting":
            raise Conflict("judge.inbox.error.draft_lapsed", number=item.seq)
        chat = chats.state_of(tx, (item.account, item.chat), now)
        if chat.pause is not None:
            raise BadInput(chat.pause.reason)
        if chat.settings.mode not in (Mode.APPROVE, Mode.LIVE):
            raise BadInput(Guard.MODE.reason)

    def _require_proposal(self, item: InboxItemRow) -> None:
        if item.cause != ItemCause.PROPOSED or not (item.detail or item.attachment):
            raise BadInput("judge.inbox.error.nothing_to_send", number=item.seq)
        if item.lapse_at is not None and item.lapse_at < self.clock.now():
            raise Conflict("judge.inbox.error.not_waiting", number=item.seq)


def _require_open(item: InboxItemRow, answer: ItemAnswer) -> None:
    # The owner's own words are never refused for being late.
    is_only_late = (
        item.closed_as == Closing.LAPSED and item.kind == ItemKind.DRAFT and answer.has_words
    )
    if item.closed_as is not None and not is_only_late:
        how = phrase(f"judge.inbox.closed.{item.closed_as}")
        raise Conflict("judge.inbox.error.closed", number=item.seq, how=how)
    if answer.version not in (None, item.version):
        raise Conflict("judge.inbox.error.changed", number=item.seq)


def _decide_style_note(tx: Tx, item: InboxItemRow, answer: ItemAnswer) -> None:
    # Words typed at this item are about the note, and not meant for the friend.
    if answer.has_words or answer.send:
        raise BadInput("judge.style_notes.error.yes_or_no", number=item.seq)
    if answer.confirm:
        style_notes.accept(tx, item.seq)


def _owners_words(item: InboxItemRow, answer: ItemAnswer) -> OwnersWords | None:
    """Returns the words that an answer sends: its own, or the proposed ones that it confirms."""
    key = f"item:{item.seq}"
    if answer.has_words:
        return OwnersWords(text=answer.text, attachment=answer.attachment, key=key)
    if item.cause == ItemCause.PROPOSED and not answer.dismiss:
        attachment = Attachment.model_validate(item.attachment) if item.attachment else None
        return OwnersWords(text=item.detail, attachment=attachment, key=key)
    return None
