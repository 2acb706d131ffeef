"""A turn, from the judge's verdict to the responder's words."""

from enum import StrEnum
from typing import Any, ClassVar, Self

from pydantic import AwareDatetime, Field

from yanshi_contracts.common.base import Contract, Event, Request, Service
from yanshi_contracts.common.erasure import WordsWithdrawn
from yanshi_contracts.common.model_calls import ModelCall, ModelFailure, Usage
from yanshi_contracts.common.words import Language, Phrase, verbatim
from yanshi_contracts.ingest.messages import Joined, Origin, Quote
from yanshi_contracts.judge.chats import ChatSettings
from yanshi_contracts.judge.likeness.habits import MAX_BUBBLES, Habit, TurnForm
from yanshi_contracts.judge.likeness.lessons import Lesson
from yanshi_contracts.judge.likeness.likelihood import Likelihood
from yanshi_contracts.judge.owner.about import Relation, Told
from yanshi_contracts.judge.personas import Persona
from yanshi_contracts.memory.recall import Recollection
from yanshi_contracts.outbox.sends import Bubble
from yanshi_contracts.responder.check import Attempt, NeedsOwner, Stopped

USUAL_MAX_BUBBLES = 3
MAX_REPLY_CHARS = 2000


class Verdict(StrEnum):
    REPLY = "reply"
    DECLINE = "decline"
    SILENCE = "silence"


class Line(Contract):
    """A message as a prompt shows it."""

    id: str
    sender: str
    sender_name: str
    origin: Origin
    at: AwareDatetime
    text: str
    addressed: bool = False
    quoted: Quote | None = None
    joined: Joined | None = Field(default=None, exclude=True)
    """For a command. No snapshot stores these names."""


class Sticker(Contract):
    """A sticker that this chat has used."""

    id: str
    line: str
    """The latest line that was this sticker."""


class SendPolicy(StrEnum):
    """How a turn's bubbles are checked, where that differs from the usual."""

    OWNER_CHAT = "owner_chat"
    """No mode or pause holds what is said in the owner's chat."""
    APPROVED = "approved"
    """What the owner approved needs no second yes."""
    OWNER_WORDS = "owner_words"
    """No mode, pause or delay holds the owner's own words."""
    DROP_IF_MORE_SAID = "yields"
    """The draft is dropped if more is said to the twin before its first bubble."""


class Caused(Contract):
    """Something that a turn does for a stated reason."""

    cause: str
    """In English."""
    cause_phrase: Phrase | None = None
    """The cause for either language."""

    @classmethod
    def because(cls, cause: Phrase, **fields: Any) -> Self:
        return cls(cause=str(cause), cause_phrase=cause, **fields)

    @property
    def why(self) -> Phrase:
        return self.cause_phrase or verbatim(self.cause)


class Script(Caused):
    """Words that a rule or the owner chose. They are said with no model call."""

    bubbles: tuple[Bubble, ...] = Field(min_length=1, max_length=MAX_BUBBLES)
    licence: SendPolicy | None = None

    @classmethod
    def because(cls, cause: Phrase, **fields: Any) -> Self:
        """Returns the script, with any bubble that is too long for one message in parts."""
        script = super().because(cause, **fields)
        parts = tuple(part for bubble in script.bubbles for part in bubble.in_parts())
        return script.model_copy(update={"bubbles": parts}) if len(parts) <= MAX_BUBBLES else script


class Task(Caused):
    """What the persona is to do in a turn that no message opened. Its window is empty."""

    instruction: str
    tag: str = ""
    """The tag of the schedule that opened the turn."""
    proposed_for: tuple[str, str] | None = None
    """The account and chat that the words are for. They wait there for the owner's yes."""


class Snapshot(Contract):
    """All that led to a verdict. The reply's prompt is made from this alone."""

    at: AwareDatetime
    timezone: str
    endpoint: str = "sandbox"
    """The account's, which says what the prompts call its app."""
    chat: str = ""
    in_group: bool
    settings: ChatSettings
    persona: Persona | None
    """Null only with a script."""
    language: Language = "zh"
    chat_name: str = ""
    """A group's own name. It is never the owner's remark."""
    relations: tuple[Relation, ...] = ()
    """What those who are answered are to the owner."""
    about: tuple[Told, ...] = ()
    """What the owner has told this chat's audience of their life."""
    summary: str = ""
    is_cut: bool = False
    """There were lines before those of `context`."""
    context: tuple[Line, ...]
    declined: tuple[str, ...] = ()
    """The lines of `context` that the twin chose not to answer."""
    window: tuple[Line, ...]
    omitted: int = 0
    """How many of the window's messages did not fit."""
    omitted_summary: str = ""
    stickers: tuple[Sticker, ...] = ()
    recalled: Recollection
    lessons: tuple[Lesson, ...] = ()
    """This chat's, the most fitting first. They teach manner, and no facts."""
    style_notes: tuple[str, ...] = ()
    """The rules of manner that the owner accepted for this chat."""
    attitude: str = ""
    tone: str = ""
    answering: str | None = None
    """The line of the window that the judge named."""
    script: Script | None = None
    task: Task | None = None
    in_owner_chat: bool = False
    owner_away: bool = False
    """The owner said that they are away, or has given no sign for a week."""
    crisis: bool = False
    """A line of the window, said to a coach, shows signs of a crisis."""

    @property
    def habit(self) -> Habit | None:
        habits = self.persona.habits if self.persona else None
        if habits is None:
            return None
        return habits.in_chat(self.chat, in_group=self.in_group, circle=self.settings.circle)

    @property
    def form(self) -> TurnForm | None:
        """The form that was drawn for this reply. Tasks, coaches and owner chats have none."""
        is_coach = self.persona is not None and self.persona.routine is not None
        return None if self.task or is_coach or self.in_owner_chat else self.recalled.form

    @property
    def max_bubbles(self) -> int:
        return max(USUAL_MAX_BUBBLES, self.form.bubbles if self.form else 0)

    def answers_words_of(self, act: WordsWithdrawn) -> bool:
        """Whether the turn answers the words. A bystander's revoke must not silence the twin."""
        if self.script is not None or act.chat not in ("", self.chat):
            return False
        meant = [line for line in self.window if line.addressed or line.id == self.answering]
        return any(
            line.id == act.message or (act.person and line.sender == act.person)
            for line in meant or self.window[-1:]
        )


class TurnEvent(Event):
    run: str
    account: str
    chat: str
    trace: str
    opened_at: AwareDatetime
    """When the window's first message was archived."""
    expires_at: AwareDatetime
    """Nothing is said for this turn afterwards."""
    answers: tuple[str, ...]
    """Whom the reply answers or repeats. Erasing one of them blanks it."""
    unprompted: bool = Field(default_factory=lambda turn: turn["trace"] == turn["run"])
    """Nobody has just asked for it, so the guards against a ban hold it. A turn stored by 0.1.0
    lacks this, and is its own trace if no message opened it."""
    urgent: bool = False
    """It answers a crisis, so neither the account's hours nor its caps for the day hold it."""


class TurnGranted(TurnEvent):
    """The judge decided that the twin speaks."""

    subject: ClassVar[str] = "yanshi.event.turn.granted.v1"
    consumers: ClassVar[tuple[Service, ...]] = (Service.RESPONDER,)

    snapshot: Snapshot
    people: dict[str, AwareDatetime]
    """Everyone whose words are in the snapshot, and when the earliest of them was heard."""


class TurnFinished(TurnEvent):
    """The responder is done with a turn, with or without a reply."""

    subject: ClassVar[str] = "yanshi.event.turn.finished.v1"
    consumers: ClassVar[tuple[Service, ...]] = (Service.OUTBOX, Service.JUDGE, Service.INGEST)

    bubbles: tuple[Bubble, ...] = Field(default=(), max_length=MAX_BUBBLES)
    """What to send."""
    outcome: str = ""
    """Why there is nothing to send."""
    held: tuple[Bubble, ...] = ()
    """A draft that waits for the owner."""
    shadowed: tuple[Bubble, ...] = ()
    """A draft in `shadow` mode, to be set beside the owner's own answer."""
    for_owner: bool = False
    """The chat is live, and `needs_owner` is not `no`."""
    needs_owner: NeedsOwner = Field(
        default_factory=lambda turn: "soon" if turn.get("for_owner") else "no"
    )
    """How soon the owner must see the window, by the reply's mark and the check, in any mode."""
    promises_later: bool = False
    """The reply, in `bubbles` or `held`, says that something will be done later."""
    stopped: Stopped | None = None
    """Set if the gate or the check let no draft through."""
    checking_ms: int = 0
    """How long the check took, which counts as time spent typing."""
    usage: tuple[Usage, ...] = ()
    trouble: ModelFailure | None = None
    """A failure of the model that only the owner can mend."""


class Permission(Contract):
    refusal: str | None = None
    """Why not, or null for a yes."""
    refusal_phrase: Phrase | None = None
    quote: Quote | None = None
    """The group has moved on, so a bubble of words that quotes nothing should quote this."""
    topic: str | None = None
    """The topic of the chat in which the reply belongs."""

    @classmethod
    def refused(cls, why: Phrase) -> Self:
        return cls(refusal=str(why), refusal_phrase=why)


class MaySend(Request[Permission]):
    """May the next bubble of this turn go out now?"""

    subject: ClassVar[str] = "yanshi.request.may_send.v1"
    answered_by: ClassVar[Service] = Service.JUDGE
    answer: ClassVar[type[Contract]] = Permission

    run: str
    position: int = 0
    """Which bubble of the reply it is."""
    text: str = ""
    """Its words, which may repeat some that were withdrawn since the turn was granted."""


class MayDescribe(Request[Permission]):
    """May a model be shown this sender's picture or recording now?"""

    subject: ClassVar[str] = "yanshi.request.may_describe.v1"
    answered_by: ClassVar[Service] = Service.JUDGE
    answer: ClassVar[type[Contract]] = Permission

    account: str
    chat: str
    sender: str


class Run(Contract):
    """A window and what came of it."""

    id: str
    chat: str
    messages: tuple[str, ...]
    verdict: Verdict | None
    """Null while the judge is still deciding."""
    reason: str
    """In English, or in the judge model's own words."""
    reason_phrase: Phrase | None = None
    """The reason for either language. Null where only `reason` has it."""
    guard: str | None
    """The rule or failure behind a silence, or null where the judge model chose."""
    outcome: str | None
    """How the run ended, or null while it is under way."""
    opened_at: AwareDatetime
    trace: str
    has_snapshot: bool


class Coverage(Contract):
    """A live message that the judge has heard."""

    message: str
    chat: str
    needs_cover: bool
    """It came from someone else while its chat was switched on, so one run must list it."""
    waiting: bool
    """Its window is still open."""


class JudgedRun(Run):
    snapshot: Snapshot | None
    window: tuple[Line, ...] = ()
    """Where there is no snapshot, the run's latest lines that can still be read."""
    likelihood: Likelihood | None = None
    """For a group's window that did not address the twin: whether the owner would have answered."""
    model_calls: tuple[ModelCall, ...]


class Draft(Contract):
    """The responder's part of a run."""

    draft: tuple[str, ...] = ()
    gate: tuple[str, ...] = ()
    """What the gate and the check mended or refused, in English."""
    attempts: tuple[Attempt, ...] = ()
    model_calls: tuple[ModelCall, ...] = ()
