"""Who the twin is, and how each chat is set: contracts that the judge owns."""

from enum import StrEnum

from pydantic import Field

from yanshi_contracts.base import Body, Contract, Id

ACCOUNT_DEFAULTS = "*"
"""The chat whose settings every other chat of the account falls back to."""


class PersonaBody(Body):
    prompt: str = Field(min_length=1, max_length=20_000)


class Persona(Contract):
    name: str
    version: int
    prompt: str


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
    persona: Id | None = None
    speak: Speak | None = None
    quiet_ms: int | None = Field(default=None, ge=0, le=120_000)
    max_wait_ms: int | None = Field(default=None, ge=0, le=120_000)
    commands: bool | None = None


class ChatSettings(Contract):
    """The settings in force: a chat's own, over the account's, over these defaults."""

    mode: Mode = Mode.OFF
    persona: str | None = None
    speak: Speak = Speak.JUDGED
    quiet_ms: int = 2500
    max_wait_ms: int = 8000
    commands: bool = False
