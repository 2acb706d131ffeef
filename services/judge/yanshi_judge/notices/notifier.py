"""Telling the owner: in their chat, and by an alert."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, time

from yanshi_contracts.common.model_calls import ModelFailure
from yanshi_contracts.common.words import Language, Phrase, phrase
from yanshi_contracts.judge.chats import ACCOUNT_DEFAULTS
from yanshi_contracts.judge.turns import MAX_REPLY_CHARS, Line, Script, SendPolicy
from yanshi_contracts.outbox.alerts import OwnerAlerted
from yanshi_contracts.outbox.sends import Bubble
from yanshi_judge.chats import store as chats
from yanshi_judge.chats.usage_store import day_of
from yanshi_judge.windows.queued import QueuedTurn, Speaker
from yanshi_judge.windows.scheduler import TurnScheduler
from yanshi_prompts.transcript import MAX_NAME_CHARS, as_data
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.messaging.journal import Journal
from yanshi_runtime.settings.root import Settings
from yanshi_runtime.text.incoming import cut

_QUOTED_LINES = 3
_REPEAT_AFTER_S = 300


@dataclass(frozen=True)
class OwnerNotifier:
    settings: Settings
    clock: Clock
    journal: Journal
    scheduler: TurnScheduler

    def language(self, tx: Tx, account: str) -> Language:
        """Returns the language that is set for the owner's chat, or else Chinese."""
        key = self.settings.owner_chat_of(account) or (account, ACCOUNT_DEFAULTS)
        return chats.settings_of(tx, [key])[key].language or "zh"

    def tell(
        self,
        tx: Tx,
        account: str,
        title: Phrase,
        detail: Phrase | None = None,
        *,
        occasion: str,
        at: datetime,
        people: Sequence[str] = (),
        urgent: bool = True,
        speaker: Speaker | None = None,
    ) -> None:
        """Tells the owner once for each `occasion` and `at`. An alert holds the title alone."""
        chat, language = self.settings.owner_chat_of(account), self.language(tx, account)
        if chat is not None:
            text = "\n".join(part.say(language) for part in (title, detail) if part).strip()
            queued = notice_turn(Bubble(text=cut(text, 2 * MAX_REPLY_CHARS)), people, speaker)
            self.scheduler.enqueue_turn(tx, chat, queued, occasion=f"{account}/{occasion}", at=at)
        if urgent or chat is None:
            self.alert(tx, account, title, cause=f"{occasion}:{at.isoformat()}", people=people)

    def alert(
        self, tx: Tx, account: str, title: Phrase, *, cause: str, people: Sequence[str] = ()
    ) -> None:
        """Sends the title to `alert_urls`, once for each `cause`. It holds no chat's words."""
        alert = OwnerAlerted(
            account=account,
            cause=cause,
            title=cut(title.say(self.language(tx, account)), 200),
            title_phrase=title,
            at=self.clock.now(),
            people=tuple(people),
        )
        self.journal.emit(tx, [alert])

    def tell_now_and_then(
        self,
        tx: Tx,
        account: str,
        title: Phrase,
        detail: Phrase | None = None,
        *,
        occasion: str,
        at: datetime,
        people: Sequence[str],
        speaker: Speaker,
    ) -> None:
        """Tells the owner at most once in five minutes for each `occasion`."""
        slot = datetime.fromtimestamp(at.timestamp() // _REPEAT_AFTER_S * _REPEAT_AFTER_S, UTC)
        self.tell(
            tx, account, title, detail, occasion=occasion, at=slot, people=people, speaker=speaker
        )

    def tell_once_a_day(self, tx: Tx, account: str, title: Phrase, *, occasion: str) -> None:
        today = day_of(self.settings, account, self.clock.now())
        self.tell(tx, account, title, occasion=occasion, at=datetime.combine(today, time(), UTC))

    def tell_of_model_failure(self, tx: Tx, account: str, failure: ModelFailure | None) -> None:
        if failure is not None:
            title = phrase(f"judge.notices.model.{failure}")
            self.tell_once_a_day(tx, account, title, occasion=failure)


def notice_turn(
    bubble: Bubble, people: Sequence[str], speaker: Speaker | None = None
) -> QueuedTurn:
    """Returns the turn that says a notice in the owner's chat."""
    script = Script.because(
        phrase("judge.notices.cause"), bubbles=(bubble,), licence=SendPolicy.OWNER_CHAT
    )
    return QueuedTurn(script=script, people=tuple(people), speaker=speaker)


def gist(window: Sequence[Line]) -> list[Line]:
    return ([line for line in window if line.addressed] or list(window))[-_QUOTED_LINES:]


def quoted(window: Sequence[Line]) -> str:
    return "\n".join(
        f"> {as_data(line.sender_name[:MAX_NAME_CHARS])}：{as_data(cut(line.text, 120))}"
        for line in gist(window)
    )
