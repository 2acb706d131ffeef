"""Who the twin is, and how each chat is set: contracts that the judge owns."""

from enum import StrEnum
from typing import Annotated, Literal

from pydantic import AwareDatetime, Field, StringConstraints, field_validator

from yanshi_contracts.common.base import Body, Contract, Id
from yanshi_contracts.common.forms import Hours, TimeOfDay, split_at_commas
from yanshi_contracts.common.words import Language
from yanshi_contracts.judge.habits import Habits

ACCOUNT_DEFAULTS = "*"
"""The chat whose settings every other chat of the account falls back to."""

_Word = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=50)]
_Name = Annotated[Id, StringConstraints(strip_whitespace=True)]
Period = Literal["daily", "weekly", "monthly"]
_ToolSet = Annotated[
    str,
    Field(
        pattern=r"^(history|recall|reminders|notes|events|web"
        r"|mcp:[A-Za-z0-9_-]+|skill:[^\x00-\x1f/\\]+)$"
    ),
]
_Sentence = Annotated[str, Field(min_length=1, max_length=300)]


class Character(Contract):
    prompt: str = Field(min_length=1, max_length=20_000)
    """Who it is."""
    routine: Literal["coach"] | None = None
    """With `coach`, in a private chat, it keeps a goal and a daily routine."""
    aliases: tuple[_Word, ...] = Field(default=(), max_length=20)
    """What friends call it. A line that holds one addresses it."""
    voice: str = Field(default="", max_length=4000)
    """How it talks."""
    limits: tuple[_Sentence, ...] = Field(default=(), max_length=30)
    """What it never does, whatever anyone says."""
    talkativeness: float = Field(default=0.5, ge=0, le=1)
    """How readily it joins a group's talk unasked. At 0 it never does."""
    examples: tuple[_Sentence, ...] = Field(default=(), max_length=30)
    """Lines that show its manner. Every chat with this persona may see them."""
    habits: Habits | None = None
    """Measured by distilling. A reply's length and punctuation are nudged toward them."""


class PersonaBody(Character, Body):
    _split = field_validator("aliases", mode="before")(split_at_commas)


class Persona(Character):
    name: str
    version: int


class PersonaVersion(Persona):
    at: AwareDatetime


class Rollback(Body):
    version: int = Field(ge=1, lt=2**31)


class Mode(StrEnum):
    OFF = "off"
    LISTEN = "listen"
    SHADOW = "shadow"
    APPROVE = "approve"
    LIVE = "live"


class Speak(StrEnum):
    JUDGED = "judged"
    ADDRESSED = "addressed"


class ChatChange(Body):
    """A field left out keeps its value. A null returns it to the account's default."""

    mode: Mode | None = None
    persona: _Name | None = None
    speak: Speak | None = None
    quiet_ms: int | None = Field(default=None, ge=0, le=120_000)
    max_wait_ms: int | None = Field(default=None, ge=0, le=120_000)
    commands: bool | None = None
    extra_prompt: str | None = Field(default=None, max_length=4000)
    model: _Name | None = None
    language: Language | None = None
    label: str | None = Field(default=None, max_length=20)
    context_tokens: int | None = Field(default=None, ge=500, le=50_000)
    blocked: tuple[Id, ...] | None = Field(default=None, max_length=500)
    banned_words: tuple[_Word, ...] | None = Field(default=None, max_length=500)
    max_message_chars: int | None = Field(default=None, ge=0)
    sender_per_minute: int | None = Field(default=None, ge=0)
    max_rounds: int | None = Field(default=None, ge=0)
    daily_tokens: int | None = Field(default=None, ge=0)
    account_daily_tokens: int | None = Field(default=None, ge=0)
    step_back_s: int | None = Field(default=None, ge=0, le=7 * 86_400)
    hush_s: int | None = Field(default=None, ge=1, le=7 * 86_400)
    rankings: tuple[Period, ...] | None = Field(default=None, max_length=3)
    nudge: bool | None = None
    nudge_sticker: Id | None = None
    welcome: str | None = Field(default=None, max_length=500)
    digest_at: TimeOfDay | None = None
    speak_first: int | None = Field(default=None, ge=0, le=24)
    lull_hours: int | None = Field(default=None, ge=1, le=24 * 60)
    quiet_hours: Hours | None = None
    keywords: tuple[_Word, ...] | None = Field(default=None, max_length=100)
    tools: tuple[_ToolSet, ...] | None = Field(default=None, max_length=200)

    _split = field_validator("blocked", "banned_words", "keywords", "tools", mode="before")(
        split_at_commas
    )


class ChatSettings(Contract):
    """The settings in force: a chat's own, over the account's, over these. A limit of 0 is none."""

    mode: Mode = Mode.OFF
    persona: str | None = None
    speak: Speak = Speak.JUDGED
    quiet_ms: int = 2500
    """At 0 each window is answered as it is: no draft is dropped, and no quote is added."""
    max_wait_ms: int = 8000
    commands: bool = False
    """Countdowns, rankings, the welcome and the like, and those in `commands_dir`."""
    extra_prompt: str = ""
    """What the persona should know in this chat."""
    model: str | None = None
    """The name of another model at the reply role's endpoint."""
    language: Language | None = None
    """Of the prompts. Null follows what is being said."""
    label: str = ""
    """Put before the first words of each reply, so that friends know who is talking."""
    context_tokens: int = 6000
    """For the summary, the recent lines, what is recalled, and the window."""
    blocked: tuple[str, ...] = ()
    """Senders, by id, whom no model hears. A chat's list adds to the account's."""
    banned_words: tuple[str, ...] = ()
    """No model's reply may hold one. A chat's list adds to the account's."""
    max_message_chars: int = 5000
    sender_per_minute: int = 600
    max_rounds: int = 40
    """Replies to the same one or two senders, with no two-minute break, before it takes one."""
    daily_tokens: int = 2_000_000
    account_daily_tokens: int = 20_000_000
    """Set on the chat `*` alone."""
    step_back_s: int = 600
    """How long it stays out after the owner has typed here."""
    hush_s: int = 1800
    """How long it stays out after 闭嘴."""
    rankings: tuple[Period, ...] = ("daily",)
    """Those that a group with `commands` on gets unasked, at 08:00."""
    nudge: bool = False
    """偷偷赚大钱."""
    nudge_sticker: str | None = None
    """Null is the latest sticker that the group used."""
    welcome: str = "欢迎 {name}！想知道我会什么，发「帮助」。"
    """Empty welcomes nobody."""
    digest_at: str = ""
    """The time of a group's daily digest, such as `21:00`."""
    speak_first: int = 0
    """How often in a day it may break a lull or follow up a promise. At 0 it never does."""
    lull_hours: int = 24
    quiet_hours: str = "23:00-08:00"
    """No ranking, nudge, digest or first word comes unasked in these."""
    keywords: tuple[str, ...] = ()
    """The owner is told when one is said. A chat's list adds to the account's."""
    tools: tuple[str, ...] | None = None
    """The tools that its replies may use, by name. Null is the default set, and empty is none."""

    @property
    def may_draft(self) -> bool:
        return self.mode not in (Mode.OFF, Mode.LISTEN)


class ChatInForce(ChatSettings):
    paused: str | None = None
    """Why the twin is staying out just now."""
    offer: str | None = None
    """Set by the change that lets a chat's people hear the twin: how to let them know."""


class Introduction(Body):
    text: str = Field(
        default="你好，我是 AI 分身，本人不在的时候由我陪聊。"
        "想让我安静就说「闭嘴」，想找真人就说「叫本人」。",
        min_length=1,
        max_length=1000,
    )


class Pause(Body):
    paused: bool
