"""Sends what the owner wrote or approved, once, and brings back whatever failed to go out."""

from collections.abc import Sequence
from dataclasses import dataclass

from yanshi_contracts.common.words import phrase
from yanshi_contracts.ingest.messages import Kind, short_form
from yanshi_contracts.judge.owner.inbox import (
    ItemCause,
    ItemKind,
    OwnersWords,
    SendOwnersWords,
    WordsQueued,
    WordsTaken,
)
from yanshi_contracts.judge.turns import Script, SendPolicy
from yanshi_contracts.outbox.sends import Bubble, SendSettled, SendState
from yanshi_judge.chats import presence_store
from yanshi_judge.chats.kinds import is_group
from yanshi_judge.chats.store import ChatKey
from yanshi_judge.inbox import send_store, store
from yanshi_judge.inbox.joining import MAX_MESSAGES, Matter
from yanshi_judge.inbox.opening import ItemOpener
from yanshi_judge.lessons.recorder import LessonRecorder
from yanshi_judge.runs import store as runs
from yanshi_judge.tables import OwnerSendRow
from yanshi_judge.windows.queued import QueuedTurn
from yanshi_judge.windows.scheduler import TurnScheduler
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.transaction import Tx, dump_json
from yanshi_runtime.erasure.tombstones import Tombstones, hold_off_erasure
from yanshi_runtime.settings.root import Settings


@dataclass(frozen=True)
class OwnerSends:
    settings: Settings
    clock: Clock
    scheduler: TurnScheduler
    opener: ItemOpener
    lessons: LessonRecorder

    def send_words(self, tx: Tx, key: ChatKey, words: OwnersWords) -> WordsQueued | None:
        """Sends the owner's own words. Returns None if their key was used for other words."""
        bubbles = [Bubble(text=words.text, by_owner=True)] if words.text else []
        if attached := words.attachment:
            kind = Kind(attached.kind)
            stand_in = short_form(kind, attached.name if kind is Kind.FILE else None)
            bubbles.append(Bubble(text=stand_in, attachment=attached, by_owner=True))
        script = Script.because(
            phrase("judge.inbox.cause.words"), bubbles=bubbles, licence=SendPolicy.OWNER_WORDS
        )
        return self.send(tx, key, script, once_for=words.key)

    def tell(self, tx: Tx, key: ChatKey, words: OwnersWords) -> WordsQueued | None:
        """Sends the owner's words to a chat, which answers its items as their typing would."""
        queued, now = self.send_words(tx, key, words), self.clock.now()
        if queued is not None and queued.is_new:
            store.close_as_typed(tx, key, now, now)
            if words.text:
                self.lessons.note_sent(tx, key, words.text)
        return queued

    def send_for_api(self, asked: SendOwnersWords, tx: Tx) -> WordsTaken:
        hold_off_erasure(tx)
        presence_store.note_sign(tx, self.settings, asked.account, self.clock.now())
        # A caller's key must never equal one that an item or a command made.
        words = asked.words.model_copy(update={"key": f"api:{asked.words.key}"})
        return WordsTaken(queued=self.tell(tx, (asked.account, asked.chat), words))

    def send(
        self, tx: Tx, key: ChatKey, script: Script, *, once_for: str, people: Sequence[str] = ()
    ) -> WordsQueued | None:
        id, now = send_store.digest(key[0], once_for), self.clock.now()
        content = send_store.digest(id, key[1], dump_json(script.bubbles))
        tx.lock([id])
        if earlier := send_store.find(tx, id):
            return (
                WordsQueued(run=earlier.run, is_new=False) if earlier.content == content else None
            )
        people = self._with_partner(tx, key, people)
        queued = QueuedTurn(script=script, people=tuple(people))
        run = self.scheduler.enqueue_turn(tx, key, queued, occasion=f"owner:{id}", at=now)
        text = "\n".join(bubble.written for bubble in script.bubbles)
        row = OwnerSendRow(
            id=id,
            content=content,
            run=run,
            account=key[0],
            chat=key[1],
            text=text,
            people=people,
            at=now,
        )
        send_store.add(tx, row)
        tx.after_commit(lambda: self.opener.alarm.set(now))
        return WordsQueued(run=run, is_new=True)

    def follow_up(self, tx: Tx) -> None:
        """Gives the owner back each send of theirs that did not provably go out."""
        for send in send_store.ended(tx):
            is_over = send.outcome in (SendState.SENT, "erased", "restored")
            if not send_store.finish(tx, send.id) or is_over:
                continue
            # A turn that expired may have had a bubble on its way.
            is_unsure = send.outcome in (SendState.UNKNOWN, "expired")
            matter = Matter(
                key=(send.account, send.chat),
                kind=ItemKind.FAILURE,
                cause=ItemCause.UNSURE if is_unsure else ItemCause.UNSENT,
                heard_at=send.at,
                people=send.people,
                run=send.run,
                detail=send.text,
            )
            self.opener.add(tx, matter)

    def note_sends(self, tx: Tx, sends: Sequence[SendSettled]) -> None:
        """Opens an item for each reply that the endpoint refused, lost, or never took in time."""
        for send in sends:
            if send.state is not SendState.SENT:
                self._note_unsent_reply(tx, send)
        if send_store.any_pending(tx):
            self.follow_up(tx)

    def _note_unsent_reply(self, tx: Tx, send: SendSettled) -> None:
        key, run = (send.account, send.chat), runs.granted(tx, [send.run]).get(send.run)
        # The owner's sends and the schedules' turns are followed up by their own records.
        if run is None or run.cued or not send.text:
            return
        is_unsure = send.state is SendState.UNKNOWN
        if not (is_unsure or send.refused or send.at >= run.expires_at):
            return
        if not self.opener.may_tell_of(tx, key, in_group=is_group(tx, self.settings, *key)):
            return
        if Tombstones.load(tx).covers(send.account, [send.chat, *send.answers], send.opened_at):
            return
        matter = Matter(
            key=key,
            kind=ItemKind.FAILURE,
            cause=ItemCause.UNSURE if is_unsure else ItemCause.UNSENT,
            heard_at=send.opened_at,
            messages=runs.messages_of(tx, send.run)[-MAX_MESSAGES:],
            people=send.answers,
            run=send.run,
        )
        self.opener.add_or_join(tx, matter)

    def _with_partner(self, tx: Tx, key: ChatKey, people: Sequence[str]) -> list[str]:
        """Adds a private chat's person, whose erasure takes both of its sides."""
        in_group = is_group(tx, self.settings, *key)
        return list(dict.fromkeys(people if in_group else [*people, key[1]]))
