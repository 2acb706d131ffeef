"""What the responder asks to have said outside any turn."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

from yanshi_contracts.common.words import phrase, verbatim
from yanshi_contracts.judge.owner.inbox import ItemCause, ItemKind
from yanshi_contracts.judge.turns import Script
from yanshi_contracts.responder.tools import ConfirmationWanted, MessageRequested
from yanshi_judge.chats.kinds import is_group
from yanshi_judge.inbox import store as inbox
from yanshi_judge.inbox.joining import Matter
from yanshi_judge.inbox.opening import ItemOpener
from yanshi_judge.notices.notifier import OwnerNotifier
from yanshi_judge.runs import store as runs
from yanshi_judge.windows.queued import QueuedTurn
from yanshi_judge.windows.scheduler import TurnScheduler
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import Tombstones


@dataclass(frozen=True)
class RequestedMessages:
    restored_at: Callable[[], datetime]
    scheduler: TurnScheduler
    notifier: OwnerNotifier
    opener: ItemOpener

    def say(self, tx: Tx, batch: Sequence[MessageRequested]) -> None:
        tombstones = Tombstones.load(tx)
        for asked in batch:
            if asked.closes_item is not None:
                inbox.close_tool_call(tx, asked.closes_item, asked.at)
            is_erased = tombstones.covers_any(asked.account, asked.people, chat=asked.chat)
            if asked.at > self.restored_at() and not is_erased:
                self._say(tx, asked)

    def ask_to_confirm(self, tx: Tx, batch: Sequence[ConfirmationWanted]) -> None:
        tombstones = Tombstones.load(tx)
        for call in batch:
            is_erased = tombstones.covers_any(call.account, call.people, chat=call.chat)
            if call.at <= self.restored_at() or is_erased:
                continue
            matter = Matter(
                key=(call.account, call.chat),
                kind=ItemKind.CONFIRMATION,
                cause=ItemCause.TOOL,
                heard_at=call.at,
                messages=runs.messages_of(tx, call.run),
                people=list(call.people),
                run=call.run,
                detail=call.arguments,
                tool=call.tool,
                expires_at=call.expires_at,
            )
            self.opener.add(tx, matter, call.number)

    def _pass_on(self, tx: Tx, asked: MessageRequested) -> None:
        """Opens an item for what a tool's report passed on or promised."""
        key = (asked.account, asked.chat)
        if not self.opener.may_tell_of(tx, key, in_group=is_group(tx, self.opener.settings, *key)):
            return
        kind, cause = ItemKind.QUESTION, ItemCause.PASSED_ON
        if asked.needs_owner == "now":
            kind = ItemKind.URGENT
        elif asked.promises_later:
            kind, cause = ItemKind.PROMISE, ItemCause.PROMISED
        matter = Matter(
            key=key,
            kind=kind,
            cause=cause,
            heard_at=asked.at,
            messages=runs.messages_of(tx, asked.run) if asked.run else (),
            people=list(asked.people),
            run=asked.run,
            occasion=asked.occasion,
            detail="\n".join(bubble.written for bubble in asked.bubbles),
        )
        self.opener.add_once(tx, matter)

    def _say(self, tx: Tx, asked: MessageRequested) -> None:
        key, people = (asked.account, asked.chat), tuple(asked.people)
        if asked.bubbles:
            script = Script.because(phrase("judge.turns.tool_result"), bubbles=asked.bubbles)
            queued = QueuedTurn(script=script, people=people, is_answer=True)
            self.scheduler.enqueue_turn(tx, key, queued, occasion=asked.occasion, at=asked.at)
        if asked.needs_owner != "no" or asked.promises_later:
            self._pass_on(tx, asked)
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
