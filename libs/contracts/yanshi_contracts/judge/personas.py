"""Personas: who the twin is."""

from typing import Annotated, Literal

from pydantic import AwareDatetime, Field, StringConstraints, field_validator

from yanshi_contracts.common.base import Body, Contract, Id
from yanshi_contracts.common.forms import split_at_commas
from yanshi_contracts.judge.likeness.habits import Habits

Word = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=50)]
_Sentence = Annotated[str, Field(min_length=1, max_length=300)]


class Character(Contract):
    prompt: str = Field(min_length=1, max_length=20_000)
    """Who the persona is."""
    routine: Literal["coach"] | None = None
    """With `coach`, in a private chat, it keeps a goal and a daily routine."""
    aliases: tuple[Word, ...] = Field(default=(), max_length=20)
    """What friends call the twin. A line that holds an alias addresses the twin."""
    voice: str = Field(default="", max_length=4000)
    """How the persona talks."""
    limits: tuple[_Sentence, ...] = Field(default=(), max_length=30)
    """What the persona never does, whatever anyone says."""
    talkativeness: float = Field(default=0.5, ge=0, le=1)
    """How readily the twin joins a group's talk unasked. At 0 it never does."""
    examples: tuple[_Sentence, ...] = Field(default=(), max_length=30)
    """Lines that show the persona's manner. Every chat with this persona may see them."""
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


class NewName(Body):
    name: Id
