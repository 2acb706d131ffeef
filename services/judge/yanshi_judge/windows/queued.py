"""A turn that no message opened."""

from yanshi_contracts.common.base import Contract
from yanshi_contracts.common.words import Phrase, phrase
from yanshi_contracts.judge.turns import Script, SendPolicy, Task


class QueuedTurn(Contract):
    """One of fixed words, a task for the persona, and a report that is made when its turn comes."""

    script: Script | None = None
    task: Task | None = None
    judged: bool = False
    """The judge model decides whether the task is taken up."""
    report: str | None = None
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
