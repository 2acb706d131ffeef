"""How the owner types, in numbers. They hold no words, so any chat may be shaped by them."""

from pydantic import AwareDatetime, Field

from yanshi_contracts.common.base import Contract, Id

MAX_CHATS = 12
RARELY = 0.1


class Habit(Contract):
    usual_chars: int = Field(ge=1, le=10_000)
    """The median length of a message."""
    long_chars: int = Field(ge=1, le=10_000)
    """Nine messages in ten are no longer."""
    bubbles: float = Field(ge=1, le=100)
    """Messages in a turn, on average."""
    full_stops: float = Field(ge=0, le=1)
    """The share of messages that end in one."""
    exclamations: float = Field(ge=0, le=1)
    """The share of messages that hold one."""
    spaces: float = Field(ge=0, le=1)
    """The share of pauses that are a space between Chinese characters, and not a comma."""


class Habits(Contract):
    overall: Habit
    group: Habit | None = None
    private: Habit | None = None
    chats: dict[Id, Habit] = Field(default={}, max_length=MAX_CHATS)
    measured_until: AwareDatetime | None = None
    """The persona has seen nothing from this time on, so later exchanges can test it."""

    def in_chat(self, chat: str, *, in_group: bool) -> Habit:
        return self.chats.get(chat) or (self.group if in_group else self.private) or self.overall
