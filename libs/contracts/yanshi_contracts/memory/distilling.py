"""Distilling a persona, and the blind test. History goes to a model only by a call of its own."""

from typing import Annotated, Literal, Self

from pydantic import Field

from yanshi_contracts.common.base import Body, Contract, Id
from yanshi_contracts.common.model_calls import Usage
from yanshi_contracts.common.words import Language, Phrase
from yanshi_contracts.judge.personas import Character, Persona

_Answer = Annotated[str, Field(max_length=2000)]


class Offer(Contract):
    """What could be sent to a model, for the owner to agree to."""

    off_chats: int
    """How many chats that are off it draws on."""
    model: str
    tokens_in: int
    tokens_out: int
    cost: float | None


class DistilAsk(Body):
    name: Id = "me"
    """If this persona is stored, the draft keeps its aliases, limits and examples."""
    chats: list[Id] = Field(default=[], max_length=100)
    """By id or name. Empty is all."""


class Material(Contract):
    """All that the model will see of the owner."""

    lines: tuple[Annotated[str, Field(max_length=200)], ...] = Field(max_length=300)
    memories: tuple[Annotated[str, Field(max_length=2000)], ...] = Field(max_length=30)
    language: Language
    names: tuple[str, ...] = ()
    """The pieces of people's names that it holds. A claim with one is dropped."""


class DistilOffer(Offer):
    material: Material


class Groundwork(Contract):
    """The half of distilling that code measures."""

    own_lines: int
    draft: Character | None
    """Null where there are too few lines, and the interview takes their place."""
    chat_names: dict[str, str] = Field(default={})
    """For the chats in the draft's habits."""
    offers: tuple[DistilOffer, ...] = ()
    """Without and with the chats that are off, as far as each has lines. None with no model."""


class CharacterAsk(Body):
    draft: Character
    material: Material


class LeftOut(Contract):
    text: str
    why: str
    cause: Phrase | None = None
    """`why`, to be said in either language."""

    @classmethod
    def because(cls, text: str, cause: Phrase) -> Self:
        return cls(text=text, why=str(cause), cause=cause)


class Distilled(Contract):
    """A draft. `PUT /personas/{name}` accepts it."""

    draft: Character
    passed: int = 0
    """How many of the model's claims passed every check."""
    left_out: tuple[LeftOut, ...] = ()
    error: str = ""
    error_phrase: Phrase | None = None
    usage: tuple[Usage, ...] = ()


class Interview(Body):
    called: _Answer = ""
    """What friends call the owner."""
    nature: _Answer = ""
    never: _Answer = ""
    replies: list[_Answer] = Field(max_length=20)
    """To each of the moments, as the owner would write, with / between messages."""


class BlindTestAsk(Body):
    persona: Persona
    chats: list[Id] = Field(default=[], max_length=100)
    count: int = Field(default=20, ge=1, le=200)
    off_chats: bool = False
    """Let the model see exchanges of chats that are off."""


class BlindOffer(Offer):
    exchanges: int


class BlindOffers(Contract):
    offers: tuple[BlindOffer, ...]
    """Without and with the chats that are off, as far as each has exchanges."""
    may_have_seen: bool
    """The persona kept no exchanges back when it was distilled."""


class BlindRound(Contract):
    heard: str
    real: tuple[str, ...]
    twin: tuple[str, ...]
    failure: str
    failure_phrase: Phrase | None = None


class StyleScore(Contract):
    """Distances from the owner's real answers. Lower is closer."""

    own: float
    twin: float
    bare: float
    closeness: float | None
    """0 is a bare prompt and 1 the owner. Null where those two cannot be told apart."""
    answers: int


RateName = Literal["one_bubble", "question", "laughter", "emoji", "comma", "catchphrase"]


class Rate(Contract):
    """The share of answers that have something, among the owner's and among the twin's."""

    name: RateName
    own: float
    twin: float


class Likeness(Contract):
    rates: tuple[Rate, ...]
    told_apart: float | None
    """How often a small classifier picks the real answer. Chance is 0.5. Null with too few."""


class BlindTested(Contract):
    rounds: tuple[BlindRound, ...]
    usage: tuple[Usage, ...]
    score: StyleScore | None = None
    """Null if no exchange was answered both by the twin and by a bare prompt."""
    likeness: Likeness | None = None
    html: str | None = None
    """The page on which friends guess."""
