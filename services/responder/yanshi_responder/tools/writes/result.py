"""How a tool's write stands, and how a chat is told so."""

from dataclasses import dataclass
from typing import Self

from yanshi_contracts.common.words import Language, say
from yanshi_contracts.responder.tools import ActionState

_UNDER_WAY = (ActionState.CONFIRMED, ActionState.RUNNING)


@dataclass(frozen=True)
class ActionResult:
    state: ActionState
    text: str = ""
    """What the tool answered, or why it failed."""
    receipt: str = ""

    @classmethod
    def because(cls, state: ActionState, code: str) -> Self:
        return cls(state, say("en", code))

    def for_the_chat(self, language: Language) -> str:
        if self.state is ActionState.DONE and self.receipt:
            return self.receipt
        state = ActionState.WAITING if self.state in _UNDER_WAY else self.state
        return say(language, f"responder.tools.writes.to_chat.{state}")
