"""How the owner types: numbers that may shape any chat, and sayings that keep their audience."""

from pydantic import AwareDatetime, Field

from yanshi_contracts.common.base import Contract, Id

MAX_BUBBLES = 5
MAX_CHATS = 12
MAX_SAYINGS = 30
RARELY = 0.1


class TurnForm(Contract):
    """The form of what was sent in one go. It holds none of the words."""

    lengths: tuple[int, ...] = Field(min_length=1, max_length=MAX_BUBBLES)
    """Of each bubble, in characters."""
    ends_in_question: bool = False
    """With or without a question mark."""
    has_question_mark: bool = False
    has_emoji: bool = False
    has_laughter: bool = False
    has_catchphrase: bool = False
    has_comma: bool = False
    has_exclamation: bool = False
    ends_in_full_stop: bool = False

    @property
    def bubbles(self) -> int:
        return len(self.lengths)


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


class Saying(Contract):
    """A catchphrase that belongs to some chats, and to their circles."""

    text: str = Field(min_length=1, max_length=100)
    chats: tuple[Id, ...] = Field(default=(), max_length=MAX_CHATS)
    circles: tuple[Id, ...] = Field(default=(), max_length=MAX_CHATS)


class Habits(Contract):
    overall: Habit
    group: Habit | None = None
    private: Habit | None = None
    chats: dict[Id, Habit] = Field(default={}, max_length=MAX_CHATS)
    circles: dict[Id, Habit] = Field(default={}, max_length=MAX_CHATS)
    sayings: tuple[Saying, ...] = Field(default=(), max_length=MAX_SAYINGS)
    measured_until: AwareDatetime | None = None
    """The persona has seen nothing from this time on, so later exchanges can test it."""

    def in_chat(self, chat: str, *, in_group: bool, circle: str | None = None) -> Habit:
        """Returns the chat's own habit, or else its circle's, or else that of its kind of chat."""
        of_kind = self.group if in_group else self.private
        return self.chats.get(chat) or self.circles.get(circle or "") or of_kind or self.overall

    def sayings_in(self, chat: str, circle: str | None) -> list[str]:
        return [each.text for each in self.sayings if chat in each.chats or circle in each.circles]
