"""What each new message means for its chat: a place in a window, a command, or a pause."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import lru_cache

from yanshi_contracts.common.erasure import Act, WordsWithdrawn
from yanshi_contracts.common.words import phrase, verbatim
from yanshi_contracts.ingest.messages import Kind, MessageArchived, MessageDescribed, Origin
from yanshi_contracts.judge.chats import ChatSettings, Mode
from yanshi_contracts.judge.turns import Line
from yanshi_judge.chats import moves
from yanshi_judge.chats import store as chats
from yanshi_judge.chats.editor import ChatEditor
from yanshi_judge.chats.store import ChatKey
from yanshi_judge.commands.built_in.core import HUSH
from yanshi_judge.commands.built_in.inbox import ALSO_ANSWERS, QUOTED_ANSWER
from yanshi_judge.commands.registry import Registry
from yanshi_judge.inbox.showing import who_is
from yanshi_judge.messages import description_store, hushing
from yanshi_judge.messages import store as lines
from yanshi_judge.messages.owner_lines import OwnerLines
from yanshi_judge.messages.store import HeardMessage
from yanshi_judge.messages.urgent import UrgentLines
from yanshi_judge.notices.notifier import OwnerNotifier, quoted
from yanshi_judge.personas import store as personas
from yanshi_judge.schedules.arming import RoutineArmer
from yanshi_judge.verdicts.guards import MAX_AGE, Guard
from yanshi_judge.verdicts.throttle import NOTICES
from yanshi_judge.windows.planning import Waiting
from yanshi_judge.windows.queued import Speaker
from yanshi_judge.windows.scheduler import TurnScheduler
from yanshi_runtime.channels import app_of
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.eraser import Withdraw
from yanshi_runtime.erasure.tombstones import Tombstones

WAIT_FOR_DESCRIPTION = timedelta(seconds=20)

# What Yanshi sent comes from `add_said`, which has it before the chat's next turn.
_FROM_PEOPLE = (Origin.OTHER, Origin.OWNER)


@dataclass(frozen=True)
class MessageConsumer:
    clock: Clock
    restored_at: Callable[[], datetime]
    withdraw: Withdraw
    scheduler: TurnScheduler
    notifier: OwnerNotifier
    armer: RoutineArmer
    registry: Registry
    urgent: UrgentLines
    chat_editor: ChatEditor
    owner_lines: OwnerLines

    def hear(self, tx: Tx, batch: Sequence[MessageArchived]) -> None:
        messages = [
            message
            for message in batch
            if message.origin in _FROM_PEOPLE and not message.sent_for_owner
        ]
        if not messages:
            return
        tombstones = Tombstones.load(tx).or_forgotten
        # A line of an erased chat would list that chat again.
        erased = Tombstones.load(tx)
        messages = [m for m in messages if not erased.covers(m.account, [m.chat], m.archived_at)]
        keys = {(message.account, message.chat) for message in messages}
        chats.lock_chats(tx, keys)
        self._prepare_chats(tx, messages)
        settings = chats.settings_of(tx, keys)
        in_groups = {settings[m.account, m.chat].persona or "" for m in messages if m.in_group}
        aliases = personas.aliases_of(tx, in_groups - {""})
        self.armer.heard(tx, settings)
        heard: list[HeardMessage] = []
        for message in messages:
            own = settings[message.account, message.chat]
            known = self._described(tx, message) if message.describing else message
            understood = self._understand(known, own, aliases.get(own.persona or "", ()))
            if understood.command == HUSH and not _is_for_twin(tx, understood, heard):
                understood = replace(understood, command=None)
            may_answer = understood.command is None or understood.command in ALSO_ANSWERS
            if may_answer and self.owner_lines.quotes_a_notice(tx, message):
                understood = replace(understood, command=QUOTED_ANSWER, needs_cover=True)
            heard.append(understood)

        now = self.clock.now()
        arrivals: dict[ChatKey, list[Waiting]] = defaultdict(list)
        new = lines.add_heard(tx, [each for each in heard if not each.message.edited], tombstones)
        lines.edit(tx, [message for message in messages if message.edited], tombstones)
        for each in new:
            key = (each.message.account, each.message.chat)
            barred = _bar(each, settings[key], tombstones)
            if each.needs_cover and barred not in (Guard.ERASED, Guard.AUTOMATED):
                names = aliases.get(settings[key].persona or "", ())
                if self.urgent.hear(tx, each.message, settings[key], names):
                    barred = None
            if each.message.origin is Origin.OWNER and each.message.kind not in NOTICES:
                self.owner_lines.hear(tx, each.message)
            if pause := _pause(each.message, settings[key], barred, now):
                chats.pause(tx, key, *pause)
            if each.message.revokes is not None:
                self.withdraw(tx, [_revoking(each.message, each.message.revokes)])
            if settings[key].keywords and barred in (None, Guard.TOO_LONG):
                self._tell_of_keyword(tx, each.message, settings[key], now)
            if each.needs_cover:
                arrivals[key].append(_arrival(each, barred, now))
        if arrivals:
            self.scheduler.admit(tx, settings, arrivals)

    def hear_descriptions(self, tx: Tx, described: Sequence[MessageDescribed]) -> None:
        description_store.add(tx, described)
        for each in described:
            self.urgent.hear_description(tx, each)
        self.scheduler.advance(tx, {(each.account, each.chat) for each in described})

    def _prepare_chats(self, tx: Tx, messages: Sequence[MessageArchived]) -> None:
        """Follows each group to its new id, and keeps off the chats that anyone can open."""
        for message in messages:
            if message.moved and not lines.one(tx, (message.account, message.chat), message.id):
                moves.follow(tx, self.chat_editor, message.account, message.moved)
        for key in {(m.account, m.chat) for m in messages if m.starts_off}:
            self.chat_editor.keep_off(tx, key)

    def _described(self, tx: Tx, message: MessageArchived) -> MessageArchived:
        app = app_of(self.chat_editor.settings, message.account)
        return description_store.applied(tx, message, keeps_caption=app.has_captions)

    def _understand(
        self, message: MessageArchived, settings: ChatSettings, aliases: tuple[str, ...]
    ) -> HeardMessage:
        from_owner = message.owner_chat and message.origin is Origin.OWNER
        is_heard = from_owner or not message.from_me
        addressed = (
            is_heard
            and message.kind not in NOTICES
            and (
                from_owner
                or message.mentions_me
                or message.addresses_me
                or not message.in_group
                or (bool(aliases) and _any_word_of(aliases).search(message.text) is not None)
            )
        )
        may_command = from_owner or (is_heard and settings.may_draft and bool(settings.persona))
        command = None
        if may_command and (message.kind == Kind.TEXT or settings.commands):
            command = self.registry.recognise(
                message, aliases, from_owner=from_owner, switched_on=settings.commands
            )
        needs_cover = is_heard and (settings.mode is not Mode.OFF or command is not None)
        return HeardMessage(message, addressed, needs_cover, command)

    def _tell_of_keyword(
        self, tx: Tx, message: MessageArchived, settings: ChatSettings, now: datetime
    ) -> None:
        is_news = message.origin is Origin.OTHER and message.at > max(
            now - MAX_AGE, self.restored_at()
        )
        if is_news and (found := _any_word_of(settings.keywords).search(message.text)):
            line = Line.model_validate(vars(message) | {"quoted": None})
            speaker = Speaker(
                account=message.account,
                chat=message.chat,
                chat_name=chats.state_of(tx, (message.account, message.chat), now).name,
                sender=message.sender,
                sender_name=message.sender_name,
                in_group=message.in_group,
                language=self.notifier.language(tx, message.account),
            )
            # A model may read the owner's chat, and must not see a chat that is off.
            word = phrase("judge.messages.keyword_alone", word=found[0])
            self.notifier.tell_now_and_then(
                tx,
                message.account,
                phrase("judge.messages.keyword", who=who_is(speaker, {})),
                word if settings.mode is Mode.OFF else verbatim(quoted([line])),
                occasion=f"keyword:{message.chat}",
                at=message.archived_at,
                people=[message.sender, *message.sources],
                speaker=speaker,
            )


def _is_for_twin(tx: Tx, hush: HeardMessage, batch: Sequence[HeardMessage]) -> bool:
    """Returns whether a 闭嘴 is meant for the twin. `batch` came before it, and is not stored."""
    if hush.addressed:
        return True
    key = (hush.message.account, hush.message.chat)
    unstored = [
        hushing.LineBefore(line.sender, line.origin, line.text, addressed, line.at)
        for line, addressed in ((each.message, each.addressed) for each in reversed(batch))
        if (line.account, line.chat) == key
    ]
    stored = lines.latest_before(tx, key, hushing.LINES_BEFORE)
    return hushing.is_for_twin(hush.message, [*unstored, *stored])


def _revoking(notice: MessageArchived, message: str) -> WordsWithdrawn:
    scope = {"account": notice.account, "chat": notice.chat, "message": message}
    return WordsWithdrawn(kind=Act.REVOKE, **scope, at=notice.archived_at)


def _bar(heard: HeardMessage, settings: ChatSettings, tombstones: Tombstones) -> Guard | None:
    message = heard.message
    if tombstones.covers_message(message):
        return Guard.ERASED
    if message.automated:
        return Guard.AUTOMATED
    if message.sender in settings.blocked:
        return Guard.BLOCKED
    if 0 < settings.max_message_chars < len(message.text):
        return Guard.TOO_LONG
    return Guard.HUSHED if heard.command == HUSH else None


def _pause(
    message: MessageArchived, settings: ChatSettings, barred: Guard | None, now: datetime
) -> tuple[Guard, datetime] | None:
    """Returns the pause that a line begins. It cannot wait, since it must stop a reply."""
    if barred is Guard.HUSHED:
        return barred, min(message.at, now) + timedelta(seconds=settings.hush_s)
    is_owners = message.from_me and message.origin is Origin.OWNER
    is_typed = is_owners and not message.owner_chat and message.kind not in NOTICES
    if is_typed and settings.may_draft and settings.step_back_s:
        return Guard.OWNER_ACTIVE, min(message.at, now) + timedelta(seconds=settings.step_back_s)
    return None


def _arrival(heard: HeardMessage, barred: Guard | None, now: datetime) -> Waiting:
    message = heard.message
    return Waiting(
        message.id,
        message.at,
        message.archived_at,
        now,
        heard.addressed,
        message.trace,
        barred,
        held_until=now + WAIT_FOR_DESCRIPTION if message.describing else None,
        command=heard.command,
    )


@lru_cache(maxsize=64)
def _any_word_of(aliases: tuple[str, ...]) -> re.Pattern[str]:
    """Returns a pattern for these words. `Al` is not in `also`; Chinese has no such borders."""
    names = (
        rf"(?<![a-z0-9]){re.escape(name)}(?![a-z0-9])" if name.isascii() else re.escape(name)
        for name in aliases
    )
    return re.compile("|".join(names), re.IGNORECASE)
