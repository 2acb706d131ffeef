"""The rules that come before any token is spent. Each silence is counted by its guard."""

from datetime import timedelta
from enum import StrEnum

from yanshi_contracts.common.words import Phrase, phrase
from yanshi_contracts.judge.chats import ChatSettings, Speak
from yanshi_runtime.settings.root import Settings

MAX_AGE = timedelta(minutes=5)
"""Nothing answers an older message."""


class Guard(StrEnum):
    AUTOMATED = "automated"
    STALE = "stale"
    RESTORED = "restored"
    ERASED = "erased"
    MODE = "mode"
    NO_PERSONA = "no_persona"
    NOT_ADDRESSED = "not_addressed"
    NO_MODEL = "no_model"
    JUDGE_FAILED = "judge_failed"
    REVOKED = "revoked"
    BLOCKED = "blocked"
    TOO_LONG = "too_long"
    RATE = "rate"
    LOOP = "loop"
    BUDGET = "budget"
    REACTIONS = "reactions"
    BACK_OFF = "back_off"
    SHARE = "share"
    UNLIKELY = "unlikely"
    PAUSED = "paused"
    OWNER_ACTIVE = "owner_active"
    HUSHED = "hushed"
    COMMAND_FAILED = "command_failed"
    CHAT_PAUSED = "chat_paused"
    QUIET_HOURS = "quiet_hours"
    BAN_GUARD = "ban_guard"
    LATE = "late"
    UNANSWERED = "unanswered"
    NOTHING_TO_SAY = "nothing_to_say"

    @property
    def summary(self) -> Phrase:
        """Why the guard holds, with no full stop."""
        return phrase(f"judge.verdicts.guard.{self.value}")

    @property
    def reason(self) -> Phrase:
        """Why the guard holds, as a sentence."""
        return phrase("judge.verdicts.silence", what=self.summary)


def has_model(settings: Settings, account: str) -> bool:
    is_sandbox = settings.accounts[account].channel.is_sandbox
    return bool(is_sandbox or settings.models.reply or settings.models.default.model)


def guard_against(settings: ChatSettings, *, addressed: bool) -> Guard | None:
    if not settings.may_draft:
        return Guard.MODE
    if settings.persona is None:
        return Guard.NO_PERSONA
    if settings.speak is Speak.ADDRESSED and not addressed:
        return Guard.NOT_ADDRESSED
    return None
