"""The inbox: what only the owner can settle, and their own words in answer."""

from enum import StrEnum
from typing import ClassVar, Literal, Self

from pydantic import AwareDatetime, Field, model_validator

from yanshi_contracts.common.base import Body, Contract, Id, Request, Service
from yanshi_contracts.common.faults import Invalid
from yanshi_contracts.common.words import Phrase
from yanshi_contracts.ingest.messages import Origin
from yanshi_contracts.judge.owner.approvals import HeldDraft, OwnersText
from yanshi_contracts.outbox.sends import Attachment


class ItemKind(StrEnum):
    QUESTION = "question"
    URGENT = "urgent"
    DRAFT = "draft"
    CONFIRMATION = "confirmation"
    PROMISE = "promise"
    FAILURE = "failure"


class ItemCause(StrEnum):
    """What opened an item."""

    JUDGED = "judged"
    """The judge model said that the lines need the owner."""
    PASSED_ON = "passed_on"
    """The reply's mark or its check said so."""
    STOPPED = "stopped"
    """A friend asked, and no draft passed the check."""
    CALLED = "called"
    """Someone said 叫本人."""
    URGENT_WORD = "urgent_word"
    """No model judged a line that holds a word such as 救护车."""
    PROMISED = "promised"
    DRAFTED = "drafted"
    TOOL = "tool"
    PROPOSED = "proposed"
    """Words for a chat wait until the owner confirms both."""
    STYLE_NOTE = "style_note"
    """A change to how the twin talks in a chat, drawn from its lessons. `detail` is the diff."""
    UNSENT = "unsent"
    UNSURE = "unsure"
    """A send may or may not have gone out."""
    REMINDER = "reminder"
    """A scheduled message never went out."""


class Closing(StrEnum):
    """How an item was closed."""

    ANSWERED = "answered"
    APPROVED = "approved"
    DISMISSED = "dismissed"
    OWNER_TYPED = "owner_typed"
    DECIDED = "decided"
    """Its tool call was settled elsewhere."""
    LAPSED = "lapsed"
    WITHDRAWN = "withdrawn"
    """Its words were revoked, blocked or erased."""
    RESTORED = "restored"


class ItemLine(Contract):
    id: str
    sender: str
    name: str
    """The owner's remark for the sender, or else their own name. Empty for the account itself."""
    origin: Origin
    at: AwareDatetime
    text: str


class InboxItem(Contract):
    id: str
    """The number that the owner types."""
    kind: ItemKind
    chat: str
    messages: tuple[str, ...]
    state: Literal["open", "closed"]
    cause: ItemCause
    closed_as: Closing | None
    version: int
    """It grows whenever lines join the item, or its kind changes."""
    title: Phrase
    """One line that says who needs what."""
    chat_name: str
    """The owner's remark for the chat, or else its name. Empty if neither is known."""
    in_group: bool
    lines: tuple[ItemLine, ...]
    """The latest of `messages` that can still be read."""
    since: tuple[ItemLine, ...]
    """While it is open, the latest lines that were said in the chat after those."""
    detail: str
    """What the twin promised, a tool's arguments, or the words that failed or wait to be sent."""
    tool: Phrase | None = None
    """The name of the tool whose call waits."""
    draft: HeldDraft | None
    run: str | None
    at: AwareDatetime
    expires_at: AwareDatetime | None
    closed_at: AwareDatetime | None


class ItemAnswer(Body):
    """Give the owner's own words, or one of `send`, `confirm` and `dismiss`."""

    text: OwnersText | None = None
    attachment: Attachment | None = None
    """From `POST /accounts/{account}/uploads/attachment`. It goes with `text`, or alone."""
    send: bool = False
    """Sends a draft, or proposed words, as they stand."""
    confirm: bool = False
    """Lets a tool call run, sends proposed words, or accepts a style note."""
    dismiss: bool = False
    """Closes the item. A draft is discarded, and a tool call is denied."""
    version: int | None = Field(default=None, ge=1, lt=2**31)
    """The version that the owner saw. If the item has changed since, the answer is a 409."""

    @property
    def has_words(self) -> bool:
        return self.text is not None or self.attachment is not None

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        if [self.has_words, self.send, self.confirm, self.dismiss].count(True) != 1:
            raise Invalid("contracts.judge.one_answer")
        return self


class OwnersWords(Body):
    text: OwnersText | None = None
    attachment: Attachment | None = None
    """From `POST /accounts/{account}/uploads/attachment`. It goes with `text`, or alone."""
    key: Id
    """The words are sent once for each key."""

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if self.text is None and self.attachment is None:
            raise Invalid("contracts.judge.no_words")
        return self


class WordsQueued(Contract):
    run: str
    """The run that says them. Its sends show how they fared."""
    is_new: bool
    """False if this key was used before, so that nothing more is sent."""


class WordsTaken(Contract):
    queued: WordsQueued | None
    """Null if the key was used for other words."""


class SendOwnersWords(Request[WordsTaken]):
    """Send the owner's own words to a chat. Asking twice does no harm."""

    subject: ClassVar[str] = "yanshi.request.send_owners_words.v1"
    answered_by: ClassVar[Service] = Service.JUDGE
    answer: ClassVar[type[Contract]] = WordsTaken

    account: str
    chat: str
    words: OwnersWords


class ItemNumber(Contract):
    number: int


class ReserveNumber(Request[ItemNumber]):
    """Take a number of the inbox, for a tool call that is to wait for the owner."""

    subject: ClassVar[str] = "yanshi.request.reserve_number.v1"
    answered_by: ClassVar[Service] = Service.JUDGE
    answer: ClassVar[type[Contract]] = ItemNumber

    above: int = 0
    """The highest number of a call that has waited since before there was an inbox."""
