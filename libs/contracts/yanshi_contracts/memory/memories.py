"""What the twin believes, and the owner's control of it: the bodies of memory's API."""

from enum import StrEnum
from typing import Annotated

from pydantic import AwareDatetime, Field, StringConstraints

from yanshi_contracts.common.base import Body, Contract, Id
from yanshi_contracts.common.words import Phrase

MAX_MEMORY_CHARS = 300
MAX_MANNER_CHARS = 20

Statement = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_MEMORY_CHARS)
]


class Subject(StrEnum):
    PERSON = "person"
    GROUP = "group"
    OWNER = "owner"
    """The owner's own life, as the owner told it."""
    SELF = "self"
    """A promise that the account made."""


class Kind(StrEnum):
    FACT = "fact"
    OPINION = "opinion"
    EXPERIENCE = "experience"
    HABIT = "habit"
    PROMISE = "promise"
    RELATIONSHIP = "relationship"
    """Why a relationship moved. It is never recalled itself."""


class State(StrEnum):
    ACTIVE = "active"
    """Believed, and recalled. For a promise, still open."""
    SUPERSEDED = "superseded"
    REJECTED = "rejected"
    KEPT = "kept"
    DROPPED = "dropped"


class Source(Contract):
    """A message that shows a memory."""

    id: str
    sender: str
    sender_name: str
    from_me: bool = False
    at: AwareDatetime
    text: str


class Memory(Contract):
    id: str
    chat: str
    subject: Subject
    person: str | None
    kind: Kind
    text: str
    hearsay: bool
    """Said of a person by someone else."""
    public: bool
    state: State
    reason: str
    """The reviewer's, or that of the check that rejected it."""
    cause: Phrase | None = None
    """The reason, to be said in either language."""
    corrected_at: AwareDatetime | None = None
    """When the owner worded it. It is then the owner's word."""
    supersedes: str | None
    due_at: AwareDatetime | None
    at: AwareDatetime
    sources: tuple[Source, ...]


class MemoryChange(Body):
    """A field left out keeps its value. A new text makes a new memory, which supersedes this."""

    text: Statement | None = None
    public: bool | None = None
    state: State | None = None
    """For a promise: `kept`, `dropped`, or `active` again."""
    due_at: AwareDatetime | None = None


class Removed(Contract):
    id: str


class NoteBody(Body):
    text: str = Field(pattern=r"\S", max_length=200_000)
    """Plain text or Markdown."""
    chats: list[Id] = Field(min_length=1, max_length=100)
    """The chats that may recall it. `*` is every chat of the account."""


class Note(Contract):
    name: str
    text: str
    chats: tuple[str, ...]
    at: AwareDatetime


class Manner(Contract):
    """How two people are with each other in one chat."""

    chat: str
    calls_them: str
    calls_twin: str
    mood: str
    pinned: bool
    memory: str | None
    """The memory that last moved it, which lists the evidence."""


class RelationshipInFull(Contract):
    persona: str
    person: str
    closeness: int
    pinned: bool
    chats: tuple[Manner, ...]


class KnownPerson(Contract):
    person: str
    memories: int
    """Those that are believed now."""
    closeness: int | None
    """The highest among the personas."""


class MannerPin(Body):
    chat: Id
    calls_them: str = Field(default="", max_length=MAX_MANNER_CHARS)
    calls_twin: str = Field(default="", max_length=MAX_MANNER_CHARS)
    mood: str = Field(default="", max_length=MAX_MANNER_CHARS)


class RelationshipPin(Body):
    """All that is pinned. What is left out keeps its value, and is free to move again."""

    closeness: int | None = Field(default=None, ge=0, le=100)
    chats: list[MannerPin] = Field(default=[], max_length=100)


class ChatLearning(Contract):
    chat: str
    waiting: int
    """Messages that have not been learnt from yet."""
    skipped: int
    """Batches that the model refused, or could not answer sensibly."""
    due_at: AwareDatetime | None
    error: str
    """Why the last try came to nothing."""


class Learning(Contract):
    tokens_today: int
    daily_tokens: int
    chats: tuple[ChatLearning, ...]


class LearnNow(Body):
    chat: Id


class Reindexing(Contract):
    waiting: int
    """Items that an index has yet to be given."""
