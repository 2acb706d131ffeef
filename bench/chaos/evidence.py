"""What a run leaves to be judged."""

from dataclasses import dataclass, field
from typing import Any

from yanshi_testkit.fakes.endpoint import Sent

SEND_TIMEOUT_S = 4


@dataclass(frozen=True, slots=True)
class Said:
    """A message that the webhook acknowledged."""

    id: str
    chat: str
    addressed: bool
    """It is fresh, it is for the twin, and its chat is live."""


@dataclass
class Strike:
    """One fault, until what it struck was dead or thawed. Times are Unix times."""

    kind: str
    target: str
    start: float
    end: float
    stops_sends: bool = False
    """It could keep the answer to a send from being heard or stored."""


@dataclass(frozen=True)
class Crash:
    """A process that ended by itself."""

    place: str
    at: float
    last_words: str


@dataclass(frozen=True)
class Played:
    """How one feature fared."""

    rounds: int
    proven: int
    """The rounds that were seen through to their end. A fault may rightly cut one short."""
    faults: list[str]


@dataclass
class Evidence:
    min_answered: float = 0.5
    """A twin that never spoke would keep every other promise."""
    min_proven: float = 0
    """Of each feature's rounds. One round must be, whatever this is."""
    features: dict[str, Played] = field(default_factory=dict)

    # From outside.
    said: list[Said] = field(default_factory=list)
    arrived: list[Sent] = field(default_factory=list)
    chat_of_answer: dict[str, str] = field(default_factory=dict)
    """For each line that the model gave, the chat whose words it was shown."""
    chats_off: frozenset[str] = frozenset()
    chats_stale: frozenset[str] = frozenset()
    """Live, but each of their messages comes too late to be answered."""
    strikes: list[Strike] = field(default_factory=list)
    crashes: list[Crash] = field(default_factory=list)
    complaints: list[str] = field(default_factory=list)
    """What the fakes and the audits found wrong."""
    # From Yanshi's API.
    archive: list[dict[str, Any]] = field(default_factory=list)
    runs: list[dict[str, Any]] = field(default_factory=list)
    sends: list[dict[str, Any]] = field(default_factory=list)
    drafts: dict[str, list[str]] = field(default_factory=dict)
    """By run."""
