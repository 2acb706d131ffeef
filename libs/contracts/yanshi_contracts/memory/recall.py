"""What the twin knows, as other services ask for it."""

import re
from typing import Annotated, ClassVar, Literal

from pydantic import AwareDatetime, BeforeValidator, Field

from yanshi_contracts.common.base import Contract, Page, Request, Service
from yanshi_contracts.ingest.messages import Origin
from yanshi_contracts.judge.likeness.habits import TurnForm

MAX_RECALLED = 100
MAX_SEARCH_WORDS = 32

_WORD = re.compile(r"\w{1,32}")


def search_words(given: object) -> tuple[str, ...]:
    """The distinct words of a list or a text. Models write either, with any separator."""
    parts = given if isinstance(given, list | tuple) else [given]
    text = " ".join(str(part) for part in parts if type(part) in (str, int))
    return tuple(dict.fromkeys(_WORD.findall(text)))[:MAX_SEARCH_WORDS]


SearchWords = Annotated[tuple[str, ...], BeforeValidator(search_words)]
"""Further words to look for: those that the wanted lines may hold, and the question may not."""


class Recalled(Contract):
    id: str
    """A message's own id, a memory's, or `NAME#PART` for a note."""
    type: Literal["message", "memory"]
    text: str
    """A memory's text says itself whether it is hearsay, a promise or the owner's note."""
    score: float
    chat: str
    """Where it came from. Empty for what the owner made public."""
    sender: str
    """Empty for a note, and for a memory that rests on several people's words."""
    sender_name: str
    origin: Origin = Origin.OTHER
    """Of a message. A memory that the owner told or corrected has `owner`."""
    at: AwareDatetime
    heard_at: AwareDatetime | None = None
    """When the earliest words behind it were archived, which is what an erasure is dated by."""
    sources: tuple[str, ...] = ()
    """Others than `sender` whose words it may carry."""


class Relationship(Contract):
    """How a persona stands with a person. All but the closeness holds for one chat only."""

    person: str
    closeness: int
    """From 0, a stranger, to 100."""
    calls_them: str = ""
    calls_twin: str = ""
    mood: str = ""


class Example(Contract):
    """How the owner once answered, in the chat that asks."""

    heard: Recalled
    answer: tuple[Recalled, ...]

    @property
    def lines(self) -> tuple[Recalled, ...]:
        return (self.heard, *self.answer)


class Recollection(Contract):
    items: tuple[Recalled, ...] = ()
    """Best first."""
    partial: bool = False
    """Part of the search could not be made, so a missing item proves nothing."""
    search: tuple[str, ...] = ()
    """The judge's words, which were looked for beside the new messages."""
    relationships: tuple[Relationship, ...] = ()
    """With those of `people` whom the persona knows."""
    examples: tuple[Example, ...] = ()
    """From the moments most like this one. They teach manner, and no facts."""
    usual_examples: tuple[Example, ...] = ()
    """The latest from before the prompt's log, newest first. They stay the same from one reply to
    the next, so a prefix cache holds them."""
    form: TurnForm | None = None
    """Of one of the owner's own turns, drawn by chance. Null while they have typed too little."""


class RecallPage(Page[Recalled]):
    """Best first. There is never a next page."""

    partial: bool
    """Part of the search could not be made, so a missing item proves nothing."""
    examples: tuple[Example, ...] = ()


class StyleWanted(Contract):
    """Asks for a recollection's `usual_examples` and `form`."""

    exchanges_before: AwareDatetime
    """When the prompt's log starts."""
    in_group: bool
    circle: str | None = None


class Recall(Request[Recollection]):
    """What may this chat recall about this text?"""

    subject: ClassVar[str] = "yanshi.request.recall.v1"
    answered_by: ClassVar[Service] = Service.MEMORY
    answer: ClassVar[type[Contract]] = Recollection

    account: str
    chat: str
    query: str
    search: SearchWords = ()
    k: int = Field(ge=0, le=MAX_RECALLED)
    """With 0 nothing is searched, and only the relationships are given."""
    exclude: tuple[str, ...] = ()
    """Ids of this chat's messages that the asker already has."""
    people: tuple[str, ...] = ()
    """Who is being answered, the latest speaker first. With any, a few more than `k` items may
    come: the promises that are due, and the latest memories of that speaker and of the owner."""
    persona: str | None = None
    before: AwareDatetime | None = None
    """Only what was said before this, as a test of a persona needs."""
    style: StyleWanted | None = None


PERSONAL_COMMAND = re.compile(
    r"(?:(?P<show>你记得我什么|what do you remember (?:of|about) me)|(?P<forget>忘记我|forget me))"
    r"[\s?？.。!！]*",
    re.IGNORECASE,
)
OWNER_COMMAND = re.compile(
    r"(?P<verb>记忆来源|改记忆|删记忆|公开记忆|私密记忆|记忆)(?:\s+(?P<rest>.+))?", re.DOTALL
)


def is_memory_command(text: str, *, in_owner_chat: bool) -> bool:
    """For a line in a private chat or the owner's chat."""
    pattern = OWNER_COMMAND if in_owner_chat else PERSONAL_COMMAND
    return pattern.fullmatch(text.strip()) is not None


class CommandAnswer(Contract):
    text: str
    """To be sent as it is, with no model call."""
    people: dict[str, AwareDatetime] = Field(default={})
    """Everyone whose words it carries, and when the earliest of them was heard."""


class MemoryCommand(Request[CommandAnswer]):
    """Carry out a line for which `is_memory_command` holds. Asking twice does no harm."""

    subject: ClassVar[str] = "yanshi.request.memory_command.v1"
    answered_by: ClassVar[Service] = Service.MEMORY
    answer: ClassVar[type[Contract]] = CommandAnswer

    account: str
    """The account whose memories are meant."""
    also: tuple[str, ...] = ()
    """For the owner, the other accounts that share their chat."""
    text: str
    person: str | None
    """Who asks in their own private chat, or null for the owner in the owner's chat."""
