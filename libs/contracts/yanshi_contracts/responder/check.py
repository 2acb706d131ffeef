"""The check: what a second model call makes of a draft."""

from enum import StrEnum
from typing import Literal

from yanshi_contracts.common.base import Contract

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


class Stopped(Contract):
    """Why a reply that was drafted is not sent."""

    flaw: Flaw | None
    """Null if the check was down, or its answer made no sense."""
    friend_asked: bool
    """Someone spoke to the twin, and now gets no answer."""
