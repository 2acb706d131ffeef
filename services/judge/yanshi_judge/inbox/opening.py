"""Opens items, in the transaction of their cause."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from yanshi_contracts.ingest.messages import Origin
from yanshi_contracts.judge.chats import Mode
from yanshi_contracts.judge.owner.inbox import ItemCause, ItemKind
from yanshi_contracts.judge.turns import Snapshot, TurnFinished, Verdict
from yanshi_contracts.outbox.sends import Attachment
from yanshi_contracts.responder.check import NeedsOwner
from yanshi_judge.chats import store as chats
from yanshi_judge.chats.store import ChatKey
from yanshi_judge.inbox import draft_store, joining, store
from yanshi_judge.inbox.joining import Matter
from yanshi_judge.messages import store as lines
from yanshi_judge.messages.store import StoredLine
from yanshi_judge.personas import store as personas
from yanshi_judge.snapshots.building import MAX_LINES, readable
from yanshi_judge.tables import RunRow
from yanshi_runtime.clock import Alarm, Clock
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.settings.root import Settings

_PROPOSAL_WAITS = timedelta(hours=12)
_WAIT_FOR_THE_DRAFT = timedelta(seconds=60)


@dataclass(frozen=True)
class ItemOpener:
    settings: Settings
    clock: Clock
    alarm: Alarm
    """Wakes the `InboxTeller`."""

    def add(
        self, tx: Tx, matter: Matter, number: int | None = None, *, delay: timedelta = timedelta()
    ) -> int:
        """Gives a matter an item of its own, and returns its number."""
        number, now = number or store.next_number(tx), self.clock.now()
        if store.add(tx, number, matter, now, tell_at=None if matter.is_quiet else now + delay):
            if joining.is_alerted(matter):
                store.set_alerts(tx, number, sent=0, next_at=now)
            tx.after_commit(lambda: self.alarm.set(now))
        return number

    def add_once(self, tx: Tx, matter: Matter) -> None:
        """Gives a matter an item of its own, unless its occasion has one."""
        if all(item.occasion != matter.occasion for item in store.latest_in(tx, matter.key)):
            self.add(tx, matter)

    def add_or_join(self, tx: Tx, matter: Matter, *, delay: timedelta = timedelta()) -> None:
        """Gives a matter an item, or adds it to the open item on the same matter."""
        chats.lock_chats(tx, [matter.key])
        now, latest = self.clock.now(), store.latest_in(tx, matter.key)
        if joining.is_settled(matter, latest):
            return
        item = joining.item_to_join(matter, latest, now)
        if item is None:
            self.add(tx, matter, delay=delay)
            return
        is_heavier = joining.is_heavier(matter, item)
        is_news = is_heavier or not set(matter.messages) <= set(item.messages)
        store.join(tx, item, matter, now, retell=is_news and not matter.is_quiet)
        if is_heavier:
            store.change_kind(tx, item.seq, matter.kind, matter.cause)
        if is_news and joining.is_alerted_again(matter, item):
            store.set_alerts(tx, item.seq, sent=item.alerts, next_at=now)
        tx.after_commit(lambda: self.alarm.set(now))

    def for_lines(
        self,
        tx: Tx,
        key: ChatKey,
        messages: Sequence[str],
        kind: ItemKind,
        cause: ItemCause,
        *,
        is_quiet: bool = False,
    ) -> None:
        if matter := self._about(tx, key, messages, kind, cause):
            self.add_or_join(tx, replace(matter, is_quiet=is_quiet))

    def for_verdict(self, run: RunRow, needs_owner: NeedsOwner, verdict: Verdict, tx: Tx) -> None:
        """Opens an item for a window that needs the owner, as the judge model sees it."""
        key = (run.account, run.chat)
        kind = ItemKind.URGENT if needs_owner == "now" else ItemKind.QUESTION
        matter = self._about(tx, key, run.messages, kind, ItemCause.JUDGED)
        if matter is None:
            return
        mode, delay = chats.settings_of(tx, [key])[key].mode, timedelta()
        if kind is ItemKind.QUESTION:
            if lines.has_owner_spoken(tx, key, matter.messages[-1]):
                return
            # In `shadow` the owner reads the chat themselves, and the twin has said nothing.
            matter = replace(matter, is_quiet=mode is Mode.SHADOW)
            if mode is Mode.APPROVE and verdict is Verdict.REPLY:
                delay = _WAIT_FOR_THE_DRAFT
        self.add_or_join(tx, replace(matter, run=run.id), delay=delay)

    def for_turn(self, tx: Tx, turn: TurnFinished, snapshot: Snapshot) -> None:
        """Opens an item for what a reply passed on or promised, or for a question left hanging."""
        if turn.needs_owner == "now":
            kind, cause = ItemKind.URGENT, ItemCause.PASSED_ON
        elif turn.held:
            return
        elif turn.promises_later and turn.bubbles:
            kind, cause = ItemKind.PROMISE, ItemCause.PROMISED
        elif turn.stopped is not None and turn.stopped.friend_asked:
            kind, cause = ItemKind.QUESTION, ItemCause.STOPPED
        elif turn.needs_owner == "soon" or turn.for_owner:
            kind, cause = ItemKind.QUESTION, ItemCause.PASSED_ON
        else:
            return
        if not self.may_tell_of(tx, (turn.account, turn.chat), in_group=snapshot.in_group):
            return
        matter = self._of_turn(tx, turn, snapshot, kind, cause)
        if turn.promises_later and turn.bubbles:
            said = "\n".join(bubble.written for bubble in turn.bubbles)
            matter = replace(matter, detail=said, people=[*matter.people, *turn.answers])
        is_quiet = snapshot.settings.mode is Mode.SHADOW and kind is not ItemKind.URGENT
        if matter.messages or turn.bubbles:
            self.add_or_join(tx, replace(matter, is_quiet=is_quiet))

    def for_draft(self, tx: Tx, turn: TurnFinished, snapshot: Snapshot) -> None:
        """Has a draft wait for the owner. Its run's question, if not told yet, becomes its item."""
        key, now = (turn.account, turn.chat), self.clock.now()
        chats.lock_chats(tx, [key])
        if draft_store.has_run(tx, turn.run):
            return
        expires_at = now + timedelta(hours=snapshot.settings.draft_hours)
        matter = self._of_turn(tx, turn, snapshot, ItemKind.DRAFT, ItemCause.DRAFTED)
        becomes = None
        if turn.needs_owner == "soon":
            becomes = ItemKind.PROMISE if turn.promises_later else ItemKind.QUESTION
        untold = [
            item
            for item in store.latest_in(tx, key)
            if (item.kind, item.run) == (ItemKind.QUESTION, turn.run)
            and item.tell_at is not None
            and item.told_as is None
        ]
        if untold:
            number, becomes = untold[0].seq, becomes or ItemKind.QUESTION
            store.change_kind(
                tx, number, matter.kind, matter.cause, lapse_at=expires_at, becomes=becomes
            )
            store.reschedule_telling(tx, [number], now)
            tx.after_commit(lambda: self.alarm.set(now))
        else:
            number = self.add(tx, replace(matter, expires_at=expires_at, becomes=becomes))
        draft_store.add(tx, number, turn, now, expires_at)

    def propose(
        self,
        tx: Tx,
        key: ChatKey,
        text: str | None,
        attachment: Attachment | None,
        *,
        run: str | None = None,
        people: Sequence[str] = (),
        is_quiet: bool = False,
    ) -> int:
        """Has words for a chat wait until the owner confirms both, and returns their number."""
        now = self.clock.now()
        if run and (earlier := [item for item in store.latest_in(tx, key) if item.run == run]):
            return earlier[0].seq
        matter = Matter(
            key=key,
            kind=ItemKind.CONFIRMATION,
            cause=ItemCause.PROPOSED,
            heard_at=now,
            people=list(dict.fromkeys([*people, key[1]])),
            run=run,
            detail=text,
            attachment=attachment,
            expires_at=now + _PROPOSAL_WAITS,
            is_quiet=is_quiet,
        )
        return self.add(tx, matter)

    def may_tell_of(self, tx: Tx, key: ChatKey, *, in_group: bool) -> bool:
        """False for the owner's own chat, and for a coached one, of which nobody else is told."""
        if key in self.settings.owner_chats():
            return False
        return in_group or not personas.is_coach(tx, chats.settings_of(tx, [key])[key].persona)

    def _about(
        self, tx: Tx, key: ChatKey, messages: Sequence[str], kind: ItemKind, cause: ItemCause
    ) -> Matter | None:
        """Returns the matter of these lines, or None if none of them may be told."""
        rows = _others_lines(tx, key, messages, kind)
        if not rows:
            return None
        # Whoever calls for the owner wants them told, also in a coached chat.
        in_group = bool(rows[0].in_group)
        if cause is not ItemCause.CALLED and not self.may_tell_of(tx, key, in_group=in_group):
            return None
        return Matter(
            key=key,
            kind=kind,
            cause=cause,
            heard_at=max(row.at for row in rows),
            messages=[row.id for row in rows],
            people=_people(rows, key, in_group=in_group),
        )

    def _of_turn(
        self, tx: Tx, turn: TurnFinished, snapshot: Snapshot, kind: ItemKind, cause: ItemCause
    ) -> Matter:
        key = (turn.account, turn.chat)
        rows = _others_lines(tx, key, [line.id for line in snapshot.window], kind)
        return Matter(
            key=key,
            kind=kind,
            cause=cause,
            heard_at=max((row.at for row in rows), default=turn.opened_at),
            messages=[row.id for row in rows],
            people=_people(rows, key, in_group=snapshot.in_group),
            run=turn.run,
        )


def _others_lines(
    tx: Tx, key: ChatKey, messages: Sequence[str], kind: ItemKind
) -> list[StoredLine]:
    """Returns the readable lines of others. Short of an emergency, those to the twin suffice."""
    blocked = chats.settings_of(tx, [key])[key].blocked
    found = readable(lines.some(tx, key, messages[-MAX_LINES:]), blocked)
    rows = [row for row in found if row.origin == Origin.OTHER]
    addressed = [row for row in rows if row.addressed and kind is not ItemKind.URGENT]
    return (addressed or rows)[-joining.MAX_MESSAGES :]


def _people(rows: Sequence[StoredLine], key: ChatKey, *, in_group: bool) -> list[str]:
    senders = [row.sender for row in rows]
    return list(dict.fromkeys(senders if in_group else [*senders, key[1]]))
