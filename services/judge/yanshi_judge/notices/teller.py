"""Tells the owner of the inbox's items as they fall due, and alerts them to the urgent ones."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from yanshi_contracts.common.words import phrase
from yanshi_contracts.judge.owner.inbox import Closing, ItemCause, ItemKind
from yanshi_contracts.outbox.sends import Bubble, Button, SendSettled, SendState
from yanshi_judge.chats import presence_store
from yanshi_judge.chats import store as chats
from yanshi_judge.chats.store import ChatKey
from yanshi_judge.emergencies import store as emergency_store
from yanshi_judge.emergencies.noticing import Emergencies
from yanshi_judge.inbox import send_store
from yanshi_judge.inbox import store as inbox
from yanshi_judge.inbox.sending import OwnerSends
from yanshi_judge.inbox.showing import ItemViews, Names
from yanshi_judge.notices import item_text, store
from yanshi_judge.notices.notifier import OwnerNotifier, notice_turn
from yanshi_judge.tables import InboxItemRow
from yanshi_judge.windows.scheduler import TurnScheduler
from yanshi_runtime.clock import LONG_AGO, Alarm, Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import hold_off_erasure
from yanshi_runtime.settings.root import Settings

ALERT_AGAIN_AFTER = tuple(timedelta(minutes=minutes) for minutes in (5, 10, 30))
"""The waits between an emergency's alerts, until the owner has seen it."""

_WHILE_PENDING = timedelta(seconds=5)
_LONGEST_SLEEP = {False: timedelta(minutes=1), True: timedelta(seconds=5)}
"""By whether there are replicas, one of which may have opened an item and died."""


@dataclass(frozen=True)
class InboxTeller:
    settings: Settings
    clock: Clock
    database: Database
    alarm: Alarm
    scheduler: TurnScheduler
    notifier: OwnerNotifier
    views: ItemViews
    emergencies: Emergencies
    sends: OwnerSends

    async def run(self) -> None:
        await self.database.write(
            lambda tx: presence_store.start_counting(tx, self.settings.accounts, self.clock.now())
        )
        while True:
            now = self.clock.now()
            wake_at = await self.database.read(partial(self._next_work, now))
            if wake_at > now:
                await self.alarm.wait(at_most=wake_at - self.clock.now())
                continue
            due = await self.database.write(self._gather_due)
            names = await self.views.names(due)
            await self.database.write(partial(self._tell_due, {item.seq for item in due}, names))

    def note_sends(self, tx: Tx, sends: Sequence[SendSettled]) -> None:
        """Keeps the id by which a notice can be quoted, and alerts if one did not arrive."""
        homes = self.settings.owner_chats()
        at_home = [send for send in sends if (send.account, send.chat) in homes]
        for send in at_home:
            store.set_message(tx, send.run, send.message or send.send)
        if at_home:
            self._follow_up_notices(tx)

    def _next_work(self, now: datetime, tx: Tx) -> datetime:
        times = [inbox.next_due(tx), emergency_store.next_due(tx)]
        if store.any_pending(tx) or send_store.any_pending(tx):
            times.append(now if store.ended(tx) or send_store.ended(tx) else now + _WHILE_PENDING)
        return min([now + _LONGEST_SLEEP[self.database.has_replicas], *filter(None, times)])

    def _gather_due(self, tx: Tx) -> list[InboxItemRow]:
        """Does what needs no names, and returns the items that are due to be told or alerted."""
        hold_off_erasure(tx)
        self.emergencies.open_overdue(tx)
        self.sends.follow_up(tx)
        self._follow_up_notices(tx)
        now = self.clock.now()
        for item in inbox.due_to_lapse(tx, now):
            if item.becomes is None:
                inbox.close_one(tx, item.seq, Closing.LAPSED, now)
            else:
                inbox.change_kind(tx, item.seq, ItemKind.QUESTION, ItemCause.JUDGED)
        return [*inbox.due_to_alert(tx, now), *inbox.due_to_tell(tx, now)]

    def _tell_due(self, numbers: Collection[int], names: Names, tx: Tx) -> None:
        hold_off_erasure(tx)
        now = self.clock.now()
        alerted = [item for item in inbox.due_to_alert(tx, now, lock=True) if item.seq in numbers]
        for item in alerted:
            self._alert(tx, item, names)
        by_home: dict[ChatKey, list[InboxItemRow]] = {}
        for item in inbox.due_to_tell(tx, now, lock=True):
            if item.seq not in numbers:
                continue
            if home := self.settings.owner_chat_of(item.account):
                by_home.setdefault(home, []).append(item)
                continue
            if not item.alerts and all(each.seq != item.seq for each in alerted):
                self._alert(tx, item, names)
            inbox.reschedule_telling(tx, [item.seq], None)
        for home, items in by_home.items():
            self._tell_in(tx, home, items, names, {item.seq for item in alerted})

    def _tell_in(
        self,
        tx: Tx,
        home: ChatKey,
        items: list[InboxItemRow],
        names: Names,
        alerted: Collection[int],
    ) -> None:
        now, gathered = self.clock.now(), []
        seen_at = (
            chats.state_of(tx, (items[0].account, items[0].chat), now).owner_seen_at or LONG_AGO
        )
        unanswered = store.times_since(tx, home, max(seen_at, now - item_text.GATHERING_LOOKS_BACK))
        for item in sorted(items, key=lambda item: item.seq):
            # An emergency's first notice never waits, nor a call, nor a confirmation, which lapses.
            is_new_emergency = item.kind == ItemKind.URGENT and item.told_as != ItemKind.URGENT
            is_a_call = item.cause == ItemCause.CALLED and item.seq in alerted
            if is_new_emergency or is_a_call or item.kind == ItemKind.CONFIRMATION:
                self._notice(tx, home, [item], names)
            else:
                gathered.append(item)
        if not gathered:
            return
        if (later := item_text.next_notice_at(unanswered, now)) > now:
            inbox.reschedule_telling(tx, [item.seq for item in gathered], later)
            return
        if not unanswered:
            self._notice(tx, home, [gathered.pop(0)], names)
            inbox.reschedule_telling(
                tx, [item.seq for item in gathered], item_text.next_notice_at([now], now)
            )
        else:
            self._notice(tx, home, gathered, names)

    def _notice(self, tx: Tx, home: ChatKey, items: list[InboxItemRow], names: Names) -> None:
        now, numbers = self.clock.now(), [item.seq for item in items]
        language = self.notifier.language(tx, items[0].account)
        listed = sorted(items, key=lambda item: item.kind != ItemKind.URGENT)[
            : item_text.MAX_LISTED
        ]
        shown = [self.views.for_owners_chat(tx, item, names) for item in listed]
        buttons: tuple[Button, ...] = ()
        if len(items) == 1:
            text, buttons = (
                item_text.in_full(shown[0], language),
                item_text.buttons(shown[0], language),
            )
        else:
            heading = phrase("judge.notices.gathered", n=len(items), first=min(numbers))
            text = item_text.as_list(shown, heading, language, has_more=len(items) > len(listed))
        queued = notice_turn(
            Bubble(text=text, buttons=buttons), self.views.people_in(tx, listed, shown)
        )
        occasion = f"items:{numbers[0]}:{now.isoformat()}"
        run = self.scheduler.enqueue_turn(tx, home, queued, occasion=occasion, at=now)
        store.add(tx, run, home, numbers, text, now)
        inbox.mark_told(tx, numbers)

    def _alert(self, tx: Tx, item: InboxItemRow, names: Names) -> None:
        now, sent = self.clock.now(), item.alerts + 1
        title = self.views.shown(tx, item, names).title
        self.notifier.alert(
            tx, item.account, title, cause=f"inbox:{item.seq}:{sent}", people=item.people
        )
        is_repeated = item.kind == ItemKind.URGENT and sent <= len(ALERT_AGAIN_AFTER)
        inbox.set_alerts(
            tx,
            item.seq,
            sent=sent,
            next_at=now + ALERT_AGAIN_AFTER[sent - 1] if is_repeated else None,
        )

    def _follow_up_notices(self, tx: Tx) -> None:
        for notice in store.ended(tx):
            store.finish(tx, notice.run)
            if notice.outcome == "erased":
                inbox.tell_again(tx, notice.numbers, now := self.clock.now())
                tx.after_commit(partial(self.alarm.set, now))
            elif notice.outcome not in (SendState.SENT, "restored"):
                numbers = [f"#{number}" for number in notice.numbers[: item_text.MAX_LISTED]]
                title = phrase("judge.notices.undelivered", numbers=numbers)
                self.notifier.alert(tx, notice.account, title, cause=f"notice:{notice.run}")
