"""About the owner: the few statements that are always in a prompt, and who is who."""

from typing import Annotated

from pydantic import AfterValidator, AwareDatetime, Field, StringConstraints

from yanshi_contracts.common.base import Body, Contract, Id, SaidAt
from yanshi_contracts.common.faults import Invalid
from yanshi_contracts.judge.personas import Word

EVERYONE = "*"
CIRCLE = "circle:"
"""An audience is `EVERYONE`, a chat's id, or this followed by a circle's name."""
USUAL_CIRCLES = ("家人", "朋友", "同事")
BASICS = ("work", "home", "family")
"""The statements that a first run asks for, by name."""
MAX_STATEMENTS = 50
"""The most that an account keeps, since each is paid for in every prompt of its audience."""
MAX_STATEMENT_CHARS = 500
MAX_CONFIRMED = 200


def _audience(given: str) -> str:
    if not given.startswith(CIRCLE):
        return given
    if not (name := given.removeprefix(CIRCLE).strip()):
        raise Invalid("contracts.judge.circle_needs_name")
    return CIRCLE + name


_Text = Annotated[
    str,
    StringConstraints(
        strip_whitespace=True, min_length=1, max_length=MAX_STATEMENT_CHARS, pattern=r"^[^\x00]*$"
    ),
]
_Short = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=20, pattern=r"^[^\x00]*$")
]


class Told(Contract):
    """A statement, as a chat of its audience has it."""

    text: str
    until: AwareDatetime | None = None


class StatementBody(Body):
    text: _Text
    chats: tuple[Annotated[Id, AfterValidator(_audience)], ...] = Field(default=(), max_length=200)
    """Who may hear the statement: `*`, a chat's id, or `circle:NAME`. With none, nobody."""
    until: SaidAt | None = None
    """The statement is in no prompt from this time on. Null is no end."""


class Statement(Told):
    name: str
    chats: tuple[str, ...]
    at: AwareDatetime
    """When the statement was last changed."""


class Relation(Contract):
    """What a person is to the owner, as the owner confirmed it."""

    person: str
    relation: str = ""
    """Such as 母亲. The prompts of every chat in which the person speaks have it."""
    calls_them: str = ""
    """The owner's form of address. Only the prompts of their private chat have it."""
    closeness: int | None = None
    """From 0 to 100. Null leaves it to what the twin learns."""


class Confirmed(Body):
    """The owner's word on one chat. A group has only a circle."""

    chat: Id
    relation: _Short = ""
    calls_them: _Short = ""
    closeness: int | None = Field(default=None, ge=0, le=100)
    circle: Word | None = None
    """Left out, the chat stays in its circle. Null takes it out."""


class Confirmation(Body):
    items: tuple[Confirmed, ...] = Field(max_length=MAX_CONFIRMED)


class Circle(Contract):
    name: str
    chats: tuple[str, ...]
