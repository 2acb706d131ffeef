"""What the gate can find in a draft."""

from enum import StrEnum, auto

from yanshi_contracts.common.words import Phrase, phrase


class FormFlaw(StrEnum):
    EMPTY = auto()
    NO_REPLY = auto()
    TOO_LONG = auto()
    REASONING = auto()
    WRAPPER = auto()
    MARKDOWN = auto()
    SPEAKER = auto()
    JSON = auto()
    TOOL = auto()
    ERROR = auto()
    PROMPT = auto()
    SECRET = auto()
    NUMBER = auto()
    BANNED = auto()
    REPEAT = auto()
    UNLIKE = auto()

    @property
    def phrase(self) -> Phrase:
        return phrase(f"responder.gate.flaw.{self}")
