"""Lines that take effect as they are heard, before any guard, pause or delay can drop them.

Whether the twin may also answer one is for its window to decide, as for any other line.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime

from yanshi_contracts.common.erasure import Act, WordsWithdrawn
from yanshi_contracts.ingest.messages import Kind, MessageArchived, MessageDescribed, Origin
from yanshi_contracts.judge.chats import ChatSettings, Mode, Speak
from yanshi_contracts.judge.owner.inbox import ItemCause, ItemKind
from yanshi_contracts.judge.personas import Persona
from yanshi_contracts.memory.recall import PERSONAL_COMMAND
from yanshi_contracts.responder.coaching import CRISIS, CrisisHeard
from yanshi_judge.chats import store as chats
from yanshi_judge.commands import bare
from yanshi_judge.commands.built_in.core import CALL_OWNER
from yanshi_judge.emergencies.noticing import Emergencies, sounds_urgent
from yanshi_judge.inbox.opening import ItemOpener
from yanshi_judge.messages import caller_store
from yanshi_judge.messages import store as lines
from yanshi_judge.personas import store as personas
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.messaging.journal import Journal

CALLS_A_DAY = 4
"""The notices that one sender can cause in any 24 hours."""
_REPEAT_S = 15 * 60
_DAY_S = 24 * 3600
_SPOKEN = (Kind.TEXT, Kind.VOICE)
"""A headline or a picture's caption is nobody's cry for help."""


def is_crisis(persona: Persona | None, texts: Iterable[str], *, in_group: bool) -> bool:
    """Whether these lines were said to a coach, and show signs of crisis."""
    has_a_coach = persona is not None and persona.routine is not None and not in_group
    return has_a_coach and any(map(CRISIS.search, texts))


def calls_with(earlier: list[float], now: float) -> list[float] | None:
    """Returns the day's notices with one more, or None if this call joins the last."""
    # Those dated ahead were made before the clock stepped back.
    recent = [at for at in earlier if 0 <= now - at < _DAY_S]
    is_repeat = bool(recent) and now - recent[-1] < _REPEAT_S
    return None if is_repeat or len(recent) >= CALLS_A_DAY else [*recent, now]


def _is_judged(settings: ChatSettings) -> bool:
    """Whether the judge model is asked about the chat's windows, when no guard comes first."""
    return settings.may_draft and bool(settings.persona) and settings.speak is Speak.JUDGED


def _asks_to_be_forgotten(text: str) -> bool:
    asked = PERSONAL_COMMAND.fullmatch(text)
    return bool(asked and asked["forget"])


@dataclass(frozen=True)
class UrgentLines:
    clock: Clock
    journal: Journal
    restored_at: Callable[[], datetime]
    opener: ItemOpener
    emergencies: Emergencies

    def hear(
        self, tx: Tx, message: MessageArchived, settings: ChatSettings, aliases: tuple[str, ...]
    ) -> bool:
        """Acts on a new line in a chat that is on. Returns whether it shows a crisis."""
        text = bare(message.text, aliases, to_twin=message.mentions_me)
        is_a_friends = message.origin is Origin.OTHER
        if is_a_friends and not message.in_group and _asks_to_be_forgotten(text):
            self._forget(tx, message)
        if message.sender in settings.blocked:
            return False
        if is_a_friends and CALL_OWNER(text):
            self._call_owner(tx, message)
        if is_a_friends and message.kind in _SPOKEN and sounds_urgent(message.text):
            key = (message.account, message.chat)
            self.emergencies.suspect(
                tx, key, message.id, message.at, is_judged=_is_judged(settings)
            )
        return self._flag_crisis(tx, message, settings)

    def hear_description(self, tx: Tx, described: MessageDescribed) -> None:
        """Acts on the words of a voice message, where they came after its line."""
        if not sounds_urgent(described.text or ""):
            return
        key = (described.account, described.chat)
        line, settings = lines.one(tx, key, described.id), chats.settings_of(tx, [key])[key]
        if line is not None and line.kind in _SPOKEN and settings.mode is not Mode.OFF:
            self.emergencies.suspect(tx, key, line.id, line.at, is_judged=_is_judged(settings))

    def _forget(self, tx: Tx, message: MessageArchived) -> None:
        act = WordsWithdrawn(
            kind=Act.FORGET, account=message.account, person=message.sender, at=message.archived_at
        )
        self.journal.emit(tx, [act])

    def _call_owner(self, tx: Tx, message: MessageArchived) -> None:
        if min(message.at, message.archived_at) <= self.restored_at():
            return
        now, account = self.clock.now(), message.account
        earlier = caller_store.calls_of(tx, account, message.sender)
        if (told_at := calls_with(earlier, now.timestamp())) is not None:
            caller_store.keep_calls(tx, account, message.sender, told_at)
        key = (account, message.chat)
        self.opener.for_lines(
            tx, key, [message.id], ItemKind.QUESTION, ItemCause.CALLED, is_quiet=told_at is None
        )

    def _flag_crisis(self, tx: Tx, message: MessageArchived, settings: ChatSettings) -> bool:
        # The pattern comes first, since it spares nearly every line the query.
        if message.in_group or not CRISIS.search(message.text):
            return False
        if not is_crisis(
            personas.named(tx, settings.persona or ""), [message.text], in_group=False
        ):
            return False
        heard = CrisisHeard(
            account=message.account,
            chat=message.chat,
            sender=message.sender,
            at=message.archived_at,
        )
        self.journal.emit(tx, [heard])
        return True
