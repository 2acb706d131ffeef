"""The check: what a second model call makes of a draft."""

from enum import StrEnum
from typing import Literal

from yanshi_contracts.common.base import Contract
from yanshi_contracts.common.words import Phrase

NeedsOwner = Literal["no", "soon", "now"]
"""`now` is an emergency or a crisis. `soon` is anything else that only the owner can settle."""


class Flaw(StrEnum):
    NONE = "none"
    COMMITMENT = "commitment"
    WHEREABOUTS = "whereabouts"
    HUMAN = "human"
    LEAK = "leak"
    INVENTED = "invented"
    NOT_A_REPLY = "not_a_reply"


class CheckAnswer(Contract):
    flaw: Flaw
    needs_owner: NeedsOwner = "no"
    later: bool = False
    """The draft says that something will be done later."""
    reason: str = ""


class Attempt(Contract):
    """One draft, with what the gate and the check made of it."""

    draft: str
    """As the model wrote it, less its reasoning."""
    mended: tuple[Phrase, ...] = ()
    refused: Phrase | None = None
    """The flaw for which the gate or the check sent it back."""
    check: CheckAnswer | None = None
    """Null if the check was not asked, or failed."""
    check_failure: Phrase | None = None


class Stopped(Contract):
    """Why a reply that was drafted is not sent."""

    flaw: Flaw | None
    """Null if the check was down, or its answer made no sense."""
    friend_asked: bool
    """Someone spoke to the twin, and now gets no answer."""
