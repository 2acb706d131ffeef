"""Acts of privacy, which every service takes part in."""

from enum import StrEnum
from typing import ClassVar

from pydantic import AwareDatetime, model_validator

from yanshi_contracts.common.base import STATEFUL_SERVICES, Contract, Event, Service

ANONYMOUS = "erased"
"""Takes the place of an erased person's id. In a chat's id, a dash and a digest follow."""


def is_anonymous(id: str) -> bool:
    return id.partition("-")[0] == ANONYMOUS


def named_in(notice: str) -> str:
    """Returns the id that stands for whomever a notice names, since a notice gives no ids."""
    return f"notice:{notice}"


class Act(StrEnum):
    ERASURE = "erasure"
    """The owner erased a person. Nothing of theirs stays, in the archive either."""
    FORGET = "forget"
    """A person asked to be forgotten. The archive stays, and no model sees their words again."""
    BLOCK = "block"
    """The owner blocked a person. No model sees their words while the setting holds."""
    REVOKE = "revoke"
    """A message was taken back. The archive keeps it, and no model sees it again."""
    DELETE_MEMORY = "delete_memory"


class WordsWithdrawn(Event):
    """The words of one person, message or memory are to go, with all that was made from them."""

    subject: ClassVar[str] = "yanshi.event.words.withdrawn.v1"
    consumers: ClassVar[tuple[Service, ...]] = STATEFUL_SERVICES

    kind: Act = Act.ERASURE
    account: str
    chat: str = ""
    """The one chat that it reaches, or empty for the whole account and its owner's chat."""
    person: str = ""
    """Whose words, up to `at`."""
    message: str = ""
    """One message of `chat`: a revoked one, a line that repeats what was withdrawn, or a notice
    that names an erased person."""
    memory: str = ""
    at: AwareDatetime

    @property
    def erases_person(self) -> bool:
        return self.kind is Act.ERASURE and bool(self.person) and not self.chat

    @model_validator(mode="before")
    @classmethod
    def _from_first_release(cls, value: object) -> object:
        """Reads an act as 0.1 stored it, with its kind or chat after a slash in `account`."""
        if not isinstance(value, dict) or "/" not in str(value.get("account")):
            return value
        account, _, rest = value["account"].partition("/")
        scope = {"kind": Act.FORGET} if rest == "forgotten" else {"chat": rest}
        return value | scope | {"account": account}


class Erased(Contract):
    person: str
    at: AwareDatetime
