"""A turn that no message opened."""

from yanshi_contracts.common.base import Contract
from yanshi_contracts.common.words import Language, Phrase, phrase
from yanshi_contracts.judge.turns import Script, SendPolicy, Task


class Speaker(Contract):
    """Whom a notice begins with, by the names that came with their message."""

    account: str
    chat: str
    chat_name: str
    sender: str
    sender_name: str
    in_group: bool
    language: Language


class QueuedTurn(Contract):
    """One of fixed words, a task for the persona, and a report that is made when its turn comes."""

    script: Script | None = None
    task: Task | None = None
    judged: bool = False
    """The judge model decides whether the task is taken up."""
    report: str | None = None
    speaker: Speaker | None = None
    """When the turn comes, the script gets what the owner calls them."""
    people: tuple[str, ...] = ()
    """Whose words it carries or answers. Erasing one of them calls it off."""
    is_answer: bool = False
    """It finishes answering a message, as the result of a confirmed tool call does."""

    @property
    def is_owners_word(self) -> bool:
        policy = self.script.licence if self.script else None
        return policy in (SendPolicy.APPROVED, SendPolicy.OWNER_WORDS)

    @property
    def unprompted(self) -> bool:
        return not (self.is_answer or self.is_owners_word)

    @property
    def cause(self) -> Phrase:
        what = self.script or self.task
        return what.why if what else phrase("judge.windows.report_due", report=self.report)
