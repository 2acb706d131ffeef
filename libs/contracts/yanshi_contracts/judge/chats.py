"""How each chat is set. A setting is declared once, as a field of `ChatSettings`."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_origin

from pydantic import Field, StringConstraints, create_model, field_validator
from pydantic.fields import FieldInfo

from yanshi_contracts.common.base import Body, Contract, Id
from yanshi_contracts.common.forms import Hours, TimeOfDay, split_at_commas
from yanshi_contracts.common.words import Language
from yanshi_contracts.judge.personas import Word

MAX_DRAFT_HOURS = 7 * 24
ACCOUNT_DEFAULTS = "*"
"""The chat whose settings every other chat of the account falls back to."""


class ToolSet(StrEnum):
    """The built-in sets of tools. A chat may also name `mcp:SERVER` and `skill:NAME`."""

    HISTORY = "history"
    RECALL = "recall"
    REMINDERS = "reminders"
    NOTES = "notes"
    EVENTS = "events"
    WEB = "web"
    CHATS = "chats"


Period = Literal["daily", "weekly", "monthly"]
_Name = Annotated[Id, StringConstraints(strip_whitespace=True)]
_ToolSetName = Annotated[
    str, Field(pattern=rf"^({'|'.join(ToolSet)}|mcp:[A-Za-z0-9_-]+|skill:[^\x00-\x1f/\\]+)$")
]
_ToolSets = tuple[_ToolSetName, ...]


class Mode(StrEnum):
    OFF = "off"
    LISTEN = "listen"
    SHADOW = "shadow"
    APPROVE = "approve"
    LIVE = "live"


class Speak(StrEnum):
    JUDGED = "judged"
    ADDRESSED = "addressed"


class _Accepts:
    """What a change may give for a setting: a narrower type, and pydantic's limits.

    The settings in force are not held to these, since a chat's list adds to the account's.
    """

    def __init__(self, kind: Any = None, **limits: Any) -> None:
        self.kind = kind
        self.limits = limits


class ChatSettings(Contract):
    """The settings in force: a chat's own, over the account's, over these. A limit of 0 is none."""

    mode: Mode = Mode.OFF
    persona: Annotated[str | None, _Accepts(_Name)] = None
    speak: Speak = Speak.JUDGED
    quiet_ms: Annotated[int, _Accepts(ge=0, le=120_000)] = 2500
    """At 0 each window is answered as it is: no draft is dropped, and no quote is added."""
    max_wait_ms: Annotated[int, _Accepts(ge=0, le=120_000)] = 8000
    commands: bool = False
    """Countdowns, rankings, the welcome and the like, and those in `commands_dir`."""
    check: bool = True
    """Whether a second model call checks each draft before it can be sent."""
    circle: Annotated[str | None, _Accepts(Word)] = None
    """The circle that the chat is in, such as 家人. A circle is an audience. `*` is in none."""
    extra_prompt: Annotated[str, _Accepts(max_length=4000)] = ""
    """What the persona should know in this chat."""
    model: Annotated[str | None, _Accepts(_Name)] = None
    """The name of another model at the reply role's endpoint."""
    language: Language | None = None
    """The language of the prompts. Null follows what is being said."""
    label: Annotated[str, _Accepts(max_length=20)] = ""
    """Put before the first words of each reply, so that friends know who is talking."""
    context_tokens: Annotated[int, _Accepts(ge=500, le=50_000)] = 6000
    """The room in a prompt for the summary, the recent lines, what is recalled, and the window."""
    blocked: Annotated[tuple[str, ...], _Accepts(tuple[Id, ...], max_length=500)] = ()
    """Senders, by id, whom no model hears. A chat's list adds to the account's."""
    banned_words: Annotated[tuple[str, ...], _Accepts(tuple[Word, ...], max_length=500)] = ()
    """No model's reply may hold one. A chat's list adds to the account's."""
    max_message_chars: Annotated[int, _Accepts(ge=0)] = 5000
    sender_per_minute: Annotated[int, _Accepts(ge=0)] = 600
    max_rounds: Annotated[int, _Accepts(ge=0)] = 40
    """Replies to the same one or two senders, with no two-minute break, before it takes one."""
    daily_tokens: Annotated[int, _Accepts(ge=0)] = 2_000_000
    account_daily_tokens: Annotated[int, _Accepts(ge=0)] = 20_000_000
    """Set on the chat `*` alone."""
    step_back_s: Annotated[int, _Accepts(ge=0, le=7 * 86_400)] = 600
    """How long the twin stays out after the owner has typed here."""
    hush_s: Annotated[int, _Accepts(ge=1, le=7 * 86_400)] = 1800
    """How long the twin stays out after 闭嘴."""
    draft_hours: Annotated[int, _Accepts(ge=1, le=MAX_DRAFT_HOURS)] = 12
    """How long a draft in `approve` mode can be sent as it is."""
    rankings: Annotated[tuple[Period, ...], _Accepts(max_length=3)] = ("daily",)
    """The rankings that a group with `commands` on gets unasked, at 08:00."""
    nudge: bool = False
    """Whether a group that is silent at work is asked 偷偷赚大钱."""
    nudge_sticker: Annotated[str | None, _Accepts(Id)] = None
    """Null is the latest sticker that the group used."""
    welcome: Annotated[str, _Accepts(max_length=500)] = "欢迎 {name}！想知道我会什么，发「帮助」。"
    """Empty welcomes nobody."""
    digest_at: Annotated[str, _Accepts(TimeOfDay)] = ""
    """The time of a group's daily digest, such as `21:00`."""
    speak_first: Annotated[int, _Accepts(ge=0, le=24)] = 0
    """How often in a day the twin may break a lull or follow up a promise. At 0 it never does."""
    lull_hours: Annotated[int, _Accepts(ge=1, le=24 * 60)] = 24
    quiet_hours: Annotated[str, _Accepts(Hours)] = "23:00-08:00"
    """No ranking, nudge, digest or first word comes unasked in these."""
    keywords: Annotated[tuple[str, ...], _Accepts(tuple[Word, ...], max_length=100)] = ()
    """The owner is told when one is said. A chat's list adds to the account's."""
    tools: Annotated[tuple[str, ...] | None, _Accepts(tuple[_ToolSetName, ...], max_length=200)] = (
        None
    )
    """The tools that its replies may use, by name. Null is the default set, and empty is none."""

    @property
    def may_draft(self) -> bool:
        return self.mode not in (Mode.OFF, Mode.LISTEN)


def _as_change(setting: FieldInfo) -> tuple[Any, Any]:
    """Returns the type and the field with which a change gives this setting."""
    accepts = next((each for each in setting.metadata if isinstance(each, _Accepts)), _Accepts())
    kind: Any = accepts.kind or setting.annotation
    return kind | None, Field(default=None, **accepts.limits)


def _optional_settings() -> Any:
    """Returns a body in which each setting may be left out or null."""
    fields: dict[str, Any] = {
        name: _as_change(setting) for name, setting in ChatSettings.model_fields.items()
    }
    lists = [name for name, (kind, _) in fields.items() if get_origin(kind.__args__[0]) is tuple]
    split: Any = field_validator(*lists, mode="before")(split_at_commas)
    return create_model("Settings", __base__=Body, __validators__={"_split": split}, **fields)


if TYPE_CHECKING:
    _OptionalSettings = ChatSettings  # The nearest that a type checker can follow.
else:
    _OptionalSettings = _optional_settings()


class ChatChange(_OptionalSettings):
    """A field left out keeps its value. A null returns it to the account's default."""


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
