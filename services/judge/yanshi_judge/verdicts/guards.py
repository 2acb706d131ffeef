"""The rules that come before any token is spent. Each silence is counted by its guard."""

from datetime import timedelta
from enum import StrEnum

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


REASONS = {
    Guard.AUTOMATED: "It came from an official or built-in account.",
    Guard.STALE: "It was more than five minutes old.",
    Guard.RESTORED: "It dates from before a backup was restored.",
    Guard.ERASED: "Someone in it was erased.",
    Guard.MODE: "The chat's mode does not let the twin speak.",
    Guard.NO_PERSONA: "The chat has no persona.",
    Guard.NOT_ADDRESSED: "Nobody addressed the twin.",
    Guard.NO_MODEL: "No model is set, so only the sandbox answers.",
    Guard.JUDGE_FAILED: "The judge failed.",
    Guard.REVOKED: "It was taken back.",
    Guard.BLOCKED: "Its sender is blocked.",
    Guard.TOO_LONG: "It was longer than max_message_chars.",
    Guard.RATE: "Its sender went over sender_per_minute.",
    Guard.LOOP: "The exchange reached max_rounds with no break, as one with a bot does.",
    Guard.BUDGET: "Today's token budget is spent.",
    Guard.REACTIONS: "It was nothing but reactions or notices.",
    Guard.BACK_OFF: "The judge has just passed on this talk, and nobody addressed the twin.",
    Guard.SHARE: "The twin has had its share of the talk, and nobody addressed it.",
    Guard.PAUSED: "Everything is paused.",
    Guard.OWNER_ACTIVE: "The owner is talking in this chat.",
    Guard.HUSHED: "Someone told the twin to be quiet.",
    Guard.COMMAND_FAILED: "The command could not be carried out.",
    Guard.CHAT_PAUSED: "The owner has paused this chat.",
    Guard.QUIET_HOURS: "It fell in the chat's quiet hours.",
    Guard.BAN_GUARD: "It fell in the account's quiet hours, or within 48 hours of a login.",
    Guard.LATE: "Its time was too long past.",
    Guard.UNANSWERED: "Nobody has answered it lately.",
    Guard.NOTHING_TO_SAY: "There was nothing to say.",
}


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
