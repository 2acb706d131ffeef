"""The rules that come before any token is spent. Each silence is counted by its guard."""

from datetime import timedelta
from enum import StrEnum

from yanshi_contracts.personas import ChatSettings, Mode, Speak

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
}


def guard_against(settings: ChatSettings, *, addressed: bool) -> Guard | None:
    if settings.mode in (Mode.OFF, Mode.LISTEN):
        return Guard.MODE
    if settings.persona is None:
        return Guard.NO_PERSONA
    if settings.speak is Speak.ADDRESSED and not addressed:
        return Guard.NOT_ADDRESSED
    return None
